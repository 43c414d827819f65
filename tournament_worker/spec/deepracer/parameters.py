"""The parameters of DeepRacer's simulator. Every kind of settings file is read into these."""

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.normaliser import Place
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.base.suggestions import NEAR_MISS, closest, fold, meant_key

log = logging.getLogger(__name__)

_NO_EFFECT = """
    ALTERNATE_DRIVING_DIRECTION BODY_SHELL_TYPE CAMERA_MAIN_ENABLE CAR_COLOR CAR_NAME
    CHANGE_START_POSITION DEBUG_REWARD ENABLE_EPISODE_SIMTRACE ENABLE_EXTRA_KVS_OVERLAY
    ENABLE_FIREHOSE_UPLOAD IS_PROFILER_ON KINESIS_VIDEO_STREAM_NAME LEADERBOARD_TYPE
    CAMERA_KVS_ENABLE MIN_EVAL_TRIALS SIMTRACE_EPISODE_S3_BUCKET
    PARK_LOCATION PROFILER_S3_BUCKET PROFILER_S3_PREFIX
    ROBOMAKER_SIMULATION_JOB_ACCOUNT_ID ROUND_ROBIN_ADVANCE_DIST
    SIMTRACE_EPISODE_S3_PREFIX VIDEO_JOB_TYPE
"""
"""Keys that change nothing in an evaluation's racing."""

RULE_WORDS = re.compile(
    "TRIAL|LAPS|RESET|PENALTY|REVERSE|OBSTACLE|BOT_?CAR|CHECKPOINT|CONTINUOUS|CLOCKWISE",
    re.IGNORECASE,
)
"""An unknown key that contains one of these words was probably meant to set a race rule."""


@dataclass(frozen=True)
class JobParameter:
    key: Scalar
    """As the user's file spells it."""
    values: tuple[str, ...]
    problem: str | None = None
    """Why its value is not known. It is refused only if something asks for it."""


class Parameters:
    """Every value is a list of text; a scalar counts as a list of one."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._parameters: dict[str, JobParameter] = {}
        self._defaults: dict[str, JobParameter] = {}
        self._asked: set[str] = set()

    @classmethod
    def from_yaml(cls, tree: dict[Scalar, object], source: str) -> "Parameters":
        parameters = cls(source)
        for key, value in tree.items():
            if first := parameters._parameters.get(fold(key)):
                problem = f"is a duplicate of {first.key} on line {first.key.line}."
                raise InputError(f"{parameters.where(key)} {problem}")
            items = value if isinstance(value, list) else [value]
            texts = [_text(item) for item in items]
            parameters.put(key, key, *(texts if any(texts) else []))
        return parameters

    def put(self, name: str, origin: Scalar, *values: str, problem: str | None = None) -> None:
        self._parameters[fold(name)] = JobParameter(origin, values, problem)

    def assume(self, defaults: Mapping[str, str]) -> None:
        """Use these values for keys that are absent or empty."""
        self._defaults |= {k: JobParameter(Scalar(k), (text,)) for k, text in defaults.items()}

    def get(self, name: str) -> JobParameter | None:
        """None if it is absent or empty, and no value is assumed."""
        self._asked.add(name)
        if (written := self._parameters.get(fold(name))) and written.problem:
            raise self.refusal(name, f"{written.problem}. Write the value itself.")
        return self._written(name) or self._defaults.get(name)

    def items(self, name: str) -> tuple[str, ...]:
        parameter = self.get(name)
        return parameter.values if parameter else ()

    def refuse_empty(self, *names: str) -> None:
        """Refuse these keys if they are written but blank: the user hardly meant the default."""
        for name in names:
            parameter = self._parameters.get(fold(name))
            is_blank = parameter and not (any(parameter.values) or parameter.problem)
            if parameter and parameter.key.line and is_blank:
                raise self.refusal(
                    name, "is empty. Give it a value, or remove it to get DeepRacer's default."
                )

    def text(self, name: str, default: str = "") -> str:
        values = self.items(name)
        if len(values) > 1:
            raise self.refusal(name, "is a list; it must be one value.")
        return values[0] if values else default

    def flag(self, name: str, default: bool = False) -> bool:
        text = self.text(name, str(default))
        try:
            return TypeAdapter(bool).validate_python(text)
        except ValidationError:
            raise self.refusal(name, f"is {text[:80]!r}; it must be true or false.") from None

    def number(self, name: str, default: float) -> float:
        text = self.text(name, str(default))
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.refusal(name, f"is {text[:80]!r}; it must be a number.") from None

    def refusal(self, name: str, problem: str) -> InputError:
        return InputError(f"{self.where(self._key(name))} {problem}")

    def warn(self, name: str, problem: str) -> None:
        log.warning("%s %s", self.where(self._key(name)), problem)

    def check_unknown_keys(self) -> None:
        """Refuse likely typos. Only warn of other keys, as each DeepRacer version has its own."""
        known = self._asked | set(_NO_EFFECT.split())
        folded = {fold(name) for name in known}
        for name, parameter in self._parameters.items():
            if name not in folded and not name.startswith("firehose"):
                meant = closest(parameter.key, known, NEAR_MISS)
                is_typo = meant and meant in self._asked and not self._written(meant)
                if is_typo or RULE_WORDS.search(parameter.key):
                    raise self.refusal(name, misspelt(parameter.key, known))
                self.warn(name, "is not known, and is ignored.")

    def where(self, key: Scalar) -> str:
        """The file, the line and the key, to begin a message with."""
        return Place((), key, key.line).within(self.source)

    def _written(self, name: str) -> JobParameter | None:
        parameter = self._parameters.get(fold(name))
        return parameter if parameter and any(parameter.values) else None

    def _key(self, name: str) -> Scalar:
        parameter = self._parameters.get(fold(name))
        return parameter.key if parameter else Scalar(name)


def misspelt(key: str, known: Collection[str]) -> str:
    if meant := meant_key(key, known):
        return f"is not known. Did you mean {meant}? If not, remove it."
    return "is not known. Remove it, or find its name in docs/deepracer.md."


def _text(item: object) -> str:
    """A pair such as `[0.2, -1]` is the same as DeepRacer's `"0.2,-1"`."""
    if isinstance(item, list):
        return ",".join(map(_text, item))
    return "" if isinstance(item, Scalar) and item.is_null else str(item).strip()
