"""A DeepRacer-for-Cloud `run.env`, as the parameters that its evaluation would get."""

import logging
import re

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.base.suggestions import NEAR_MISS, closest, fold
from tournament_worker.spec.deepracer.parameters import RULE_WORDS, Parameters, misspelt
from tournament_worker.spec.deepracer.shell_variables import Variable

log = logging.getLogger(__name__)

_BUCKET = "DR_LOCAL_S3_BUCKET"
"""Usually set in `system.env`, which DeepRacer-for-Cloud exports to the environment."""
_MODEL = "DR_LOCAL_S3_MODEL_PREFIX"
_OPPONENT = "DR_EVAL_OPP_S3_MODEL_PREFIX"
_COLOURS = ("DR_CAR_COLOR", "DR_EVAL_OPP_CAR_COLOR")

_COMMON = {
    "WORLD_NAME": ("DR_WORLD_NAME", ""),
    "TRACK_DIR": ("DR_TRACK_DIR", ""),
    "RACE_TYPE": ("DR_RACE_TYPE", "TIME_TRIAL"),
    "NUMBER_OF_TRIALS": ("DR_EVAL_NUMBER_OF_TRIALS", "5"),
    "IS_CONTINUOUS": ("DR_EVAL_IS_CONTINUOUS", "True"),
    "NUMBER_OF_RESETS": ("DR_EVAL_MAX_RESETS", "0"),
    "OFF_TRACK_PENALTY": ("DR_EVAL_OFF_TRACK_PENALTY", "5.0"),
    "RESET_BEHIND_DIST": ("DR_EVAL_RESET_BEHIND_DIST", ""),
    "REVERSE_DIR": ("DR_EVAL_REVERSE_DIRECTION", ""),
    "EVAL_CHECKPOINT": ("DR_EVAL_CHECKPOINT", "last"),
    "ENABLE_DOMAIN_RANDOMIZATION": ("DR_ENABLE_DOMAIN_RANDOMIZATION", ""),
    "CAMERA_SUB_ENABLE": ("DR_CAMERA_SUB_ENABLE", ""),
    "S3_ENDPOINT_URL": ("DR_MINIO_URL", ""),
    "SAVE_MP4": ("DR_EVAL_SAVE_MP4", ""),
}
"""For each parameter: its variable, and run.env's default if the simulator has another."""

_BY_RACE_TYPE = {
    "OBJECT_AVOIDANCE": {
        "NUMBER_OF_OBSTACLES": ("DR_OA_NUMBER_OF_OBSTACLES", "6"),
        "MIN_DISTANCE_BETWEEN_OBSTACLES": ("DR_OA_MIN_DISTANCE_BETWEEN_OBSTACLES", ""),
        "RANDOMIZE_OBSTACLE_LOCATIONS": ("DR_OA_RANDOMIZE_OBSTACLE_LOCATIONS", "True"),
        "IS_OBSTACLE_BOT_CAR": ("DR_OA_IS_OBSTACLE_BOT_CAR", ""),
        "OBSTACLE_TYPE": ("DR_OA_OBSTACLE_TYPE", ""),
        "OBJECT_POSITIONS": ("DR_OA_OBJECT_POSITIONS", ""),
    },
    "HEAD_TO_BOT": {
        "NUMBER_OF_BOT_CARS": ("DR_H2B_NUMBER_OF_BOT_CARS", ""),
        "BOT_CAR_SPEED": ("DR_H2B_BOT_CAR_SPEED", ""),
        "MIN_DISTANCE_BETWEEN_BOT_CARS": ("DR_H2B_MIN_DISTANCE_BETWEEN_BOT_CARS", ""),
        "RANDOMIZE_BOT_CAR_LOCATIONS": ("DR_H2B_RANDOMIZE_BOT_CAR_LOCATIONS", ""),
        "IS_LANE_CHANGE": ("DR_H2B_IS_LANE_CHANGE", ""),
        "LANE_CHANGE_DISTANCE": ("DR_H2B_LANE_CHANGE_DISTANCE", ""),
        "LOWER_LANE_CHANGE_TIME": ("DR_H2B_LOWER_LANE_CHANGE_TIME", ""),
        "UPPER_LANE_CHANGE_TIME": ("DR_H2B_UPPER_LANE_CHANGE_TIME", ""),
        "PENALTY_SECONDS": ("DR_H2B_BOT_CAR_PENALTY", ""),
    },
}
_ADDED_BY_USERS = {
    prefix + name: name
    for name in (
        *("DONE_CONDITION", "ENABLE_MERCY_RESET", "MAX_RESETS_AFTER_CRASH", "NUMBER_OF_RESETS"),
        *("NUMBER_OF_REVERSE_COUNTS", "RESET_AHEAD_DIST", "START_POS_OFFSET"),
        *("START_POSITION_OFFSET", "TRACK_DIRECTION_CLOCKWISE"),
    )
    for prefix in ("DR_", "DR_EVAL_", "DR_OA_")
}
"""Parameters that have no variable in DeepRacer-for-Cloud, by the names people give them."""

_READ_SEPARATELY = """
    DR_COLLISION_PENALTY DR_EVAL_COLLISION_PENALTY DR_EVAL_OPP_MODEL_PREFIX
    DR_EVAL_OPP_S3_METRICS_PREFIX DR_EVAL_OPP_S3_MODEL_PREFIX DR_LOCAL_S3_MODEL_PREFIX
    DR_LOCAL_S3_BUCKET DR_LOCAL_S3_METRICS_PREFIX
"""
_KNOWN = {
    *_READ_SEPARATELY.split(),
    *_ADDED_BY_USERS,
    *(variable for table in (_COMMON, *_BY_RACE_TYPE.values()) for variable, _ in table.values()),
}
_RULE_PREFIX = re.compile(r"DR_(EVAL|OA|H2B|WORLD|RACE_|TRACK_)")
_IGNORED = re.compile(
    r"DR_(TRAIN|UPLOAD|CAMERA_(KVS|MAIN))_"
    r"|DR_LOCAL_S3_(PRETRAINED|CUSTOM|MODEL_METADATA|TRAINING|EVAL_PARAMS|REWARD|PROFILE)"
    r"|DR_LOCAL_S3_METRICS_KEY|DR_EVAL_COMPOSE_FILE|DR_OA_NUMBER_OF_PSEUDO_RANDOM_PLACEMENTS"
    r"|.*_((CAR|DISPLAY|RACER|MODEL)_NAME|COLOU?R|BODY_SHELL_TYPE|DEBUG_REWARD|RTF)$"
)
"""Variables that resemble race rules, but only affect training, appearance or running speed."""
_OF_THE_SYSTEM = {"DR_CLOUD", "DR_DOCKER_STYLE", "DR_ROBOMAKER_IMAGE", "DR_SIMAPP_VERSION"}
_RETIRED = {
    "DR_EVAL_ENABLE_RESETS": "DR_EVAL_MAX_RESETS=10000",
    "DR_OA_PSEUDO_RANDOMIZE_OBSTACLE_LOCATIONS": "DR_OA_RANDOMIZE_OBSTACLE_LOCATIONS=True",
}
"""Switches from older templates, and the line to write instead of turning each one on."""
_MAY_BE_EMPTY = {
    "TRACK_DIR",
    "S3_ENDPOINT_URL",
    "OBJECT_POSITIONS",
    "SAVE_MP4",
    "CAMERA_SUB_ENABLE",
}


def run_env_parameters(variables: dict[str, Variable], source: str) -> Parameters:
    return _RunEnv(variables, source).parameters()


class _RunEnv:
    def __init__(self, variables: dict[str, Variable], source: str) -> None:
        # Of the environment's variables, keep only those that locate the models: no race rules.
        self._variables = {
            name: variable
            for name, variable in variables.items()
            if variable.key.line or name in (_BUCKET, _MODEL, _OPPONENT)
        }
        self._parameters = Parameters(source)
        self._warned: set[str] = set()

    def parameters(self) -> Parameters:
        if "DR_WORLD_NAME" not in self._variables and self._variables.keys() & _OF_THE_SYSTEM:
            raise InputError(
                f"{self._parameters.source} is a system.env, which describes a machine and no "
                "race. Name the run.env beside it, which has DR_WORLD_NAME."
            )
        self._refuse_misspellings()
        if not self._value("DR_WORLD_NAME"):
            raise self._refusal("DR_WORLD_NAME", "is missing or empty. Name the track.")
        self._copy(_COMMON)
        self._copy_added_by_users()
        race_type = fold(self._parameters.text("RACE_TYPE"))
        for name, table in _BY_RACE_TYPE.items():
            if fold(name) == race_type:
                self._copy(table)
        self._copy_collision_penalty()
        self._copy_racers(head_to_model=race_type == fold("HEAD_TO_MODEL"))
        return self._parameters

    def _copy(self, table: dict[str, tuple[str, str]]) -> None:
        for name, (variable, fallback) in table.items():
            value = self._value(variable) if variable in self._variables else fallback
            items = value.split(";") if name == "OBJECT_POSITIONS" else [value]
            self._parameters.put(name, self._key(variable), *filter(None, map(str.strip, items)))
            if name not in _MAY_BE_EMPTY:
                self._parameters.refuse_empty(name)

    def _copy_added_by_users(self) -> None:
        for variable in filter(_ADDED_BY_USERS.__contains__, self._variables):
            name = _ADDED_BY_USERS[variable]
            other = self._parameters.get(name)
            if other and other.key.line and other.values != (self._value(variable),):
                raise self._refusal(variable, f"disagrees with {other.key}. Remove one.")
            self._copy({name: (variable, "")})

    def _copy_collision_penalty(self) -> None:
        read, ignored = "DR_COLLISION_PENALTY", "DR_EVAL_COLLISION_PENALTY"
        variable = read if self._value(read) else ignored
        self._copy({"COLLISION_PENALTY": (variable, "")})
        if variable == ignored and self._parameters.number("COLLISION_PENALTY", 5) != 5:
            self._warn(ignored, "is honoured here. DeepRacer-for-Cloud ignores it and gives 5 s.")

    def _copy_racers(self, *, head_to_model: bool) -> None:
        bucket = self._path_or_fallback(_BUCKET, "bucket", "bucket")
        racers = [self._own_racer(), *([self._opponent()] if head_to_model else [])]
        for name in racers[0]:
            if name != "MP4_S3_OBJECT_PREFIX" or self._parameters.flag("SAVE_MP4"):
                self._parameters.put(name, Scalar(name), *(racer[name] for racer in racers))
                if "_S3_" in name:
                    bucket_name = f"{name.partition('_S3_')[0]}_S3_BUCKET"
                    self._parameters.put(bucket_name, self._key(_BUCKET), bucket)
        colours = [self._colour(name) for name in _COLOURS[: len(racers)]]
        self._parameters.put("CAR_COLOR", self._key(_COLOURS[0]), *colours)

    def _colour(self, name: str) -> str:
        """A colour is no reason to refuse a job, whatever the shell would make of it."""
        variable = self._variables.get(name)
        return variable.value if variable and not variable.problem else ""

    def _own_racer(self) -> dict[str, str]:
        prefix = self._path_or_fallback(_MODEL, "model", "rl-deepracer-sagemaker")
        metrics = self._value("DR_LOCAL_S3_METRICS_PREFIX").strip("/")
        return {
            "DISPLAY_NAME": self._name("DR"),
            "MODEL_S3_PREFIX": prefix,
            "SIMTRACE_S3_PREFIX": f"{prefix}/evaluation-{{time}}",
            "METRICS_S3_OBJECT_KEY": f"{metrics}/evaluation/evaluation-{{time}}.json"
            if metrics
            else "DeepRacer-Metrics/EvaluationMetrics-{time}.json",
            "MP4_S3_OBJECT_PREFIX": f"{prefix}/mp4",
        }

    def _opponent(self) -> dict[str, str]:
        prefix = self._path_or_fallback(_OPPONENT, "opponent", "rl-deepracer-sagemaker")
        metrics = self._value("DR_EVAL_OPP_S3_METRICS_PREFIX").strip("/") or f"{prefix}/metrics"
        video = self._value("DR_EVAL_OPP_MODEL_PREFIX").strip("/") or prefix
        return {
            "DISPLAY_NAME": self._name("DR_EVAL_OPP"),
            "MODEL_S3_PREFIX": prefix,
            "SIMTRACE_S3_PREFIX": prefix,
            "METRICS_S3_OBJECT_KEY": f"{metrics}/EvaluationMetrics-{{time}}.json",
            "MP4_S3_OBJECT_PREFIX": f"{video}/mp4",
        }

    def _path_or_fallback(self, name: str, what: str, fallback: str) -> str:
        if not (value := self._value(name).strip("/")):
            self._warn(
                name, f"is not set here or in the environment, so the {what} is {fallback!r}."
            )
        return value or fallback

    def _name(self, racer: str) -> str:
        names = (self._value(f"{racer}_{kind}_NAME") for kind in ("DISPLAY", "RACER", "CAR"))
        return next(filter(None, names), "")

    def _value(self, name: str) -> str:
        variable = self._variables.get(name)
        if variable is None:
            return ""
        if variable.problem:
            raise self._refusal(name, f"{variable.problem}. Write the value itself.")
        if variable.unset:
            problem = f"uses ${variable.unset}, which is not set above it"
            if name in _KNOWN:
                raise self._refusal(name, f"{problem}. Set it, or write the value itself.")
            self._warn(name, f"{problem} and is empty.")
        earlier = variable.earlier
        if earlier and earlier.key.line and earlier.value != variable.value:
            self._warn(name, f"is a duplicate of line {earlier.key.line}; the later one holds.")
        return variable.value

    def _refuse_misspellings(self) -> None:
        for name in self._variables:
            if name in _RETIRED:
                if self._value(name).lower() != "false":
                    raise self._refusal(name, f"is retired. Write {_RETIRED[name]} in its place.")
            elif name not in _KNOWN and not _IGNORED.match(name):
                meant = closest(name, _KNOWN, NEAR_MISS)
                words = RULE_WORDS.search(name) and (meant or name.startswith("DR_"))
                if words or _RULE_PREFIX.match(name) or (meant and meant not in self._variables):
                    raise self._refusal(name, misspelt(name, _KNOWN))

    def _refusal(self, name: str, problem: str) -> InputError:
        return InputError(f"{self._parameters.where(self._key(name))} {problem}")

    def _warn(self, name: str, problem: str) -> None:
        if name not in self._warned:
            self._warned.add(name)
            log.warning("%s %s", self._parameters.where(self._key(name)), problem)

    def _key(self, name: str) -> Scalar:
        return self._variables[name].key if name in self._variables else Scalar(name)
