"""Turns the parameters of a DeepRacer evaluation or tournament into a tournament file's keys."""

import os
import posixpath
from typing import Any

from tournament_worker.base.parsing.normaliser import KeyPath
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.base.suggestions import fold
from tournament_worker.spec.bracket import bracket
from tournament_worker.spec.colour import read_colour
from tournament_worker.spec.deepracer.parameters import Parameters
from tournament_worker.spec.deepracer.rules import Rules
from tournament_worker.spec.job import REPORT_FILE
from tournament_worker.spec.race import MAX_CARS
from tournament_worker.spec.tournament import MAX_ENTRANTS
from tournament_worker.storage.locations import is_s3, join, parent

RACE_TYPES = ("TIME_TRIAL", "OBJECT_AVOIDANCE", "HEAD_TO_BOT", "HEAD_TO_MODEL", "F1")


def translate(given: Parameters) -> tuple[dict[str, Any], dict[KeyPath, Scalar]]:
    """Return the tournament file's content, and the user's key for each race value's errors."""
    _check_job(given)
    rules, racers = Rules(given), _Racers(given)
    tree = {
        "name": given.text("LEADERBOARD_NAME"),
        "track": world_name(given),
        "track_dir": given.text("TRACK_DIR"),
        **racers.format(),
        **racers.video(),
        "race": rules.race(),
        "entrants": racers.entrants(),
        "deepracer": racers.job() | _s3_settings(given),
    }
    given.check_unknown_keys()
    return {key: value for key, value in tree.items() if value not in ("", {})}, rules.origins


def _check_job(given: Parameters) -> None:
    if fold(given.text("JOB_TYPE")) == "training":  # We would overwrite the training's outputs.
        raise given.refusal(
            "JOB_TYPE", "is that of a training job. Use an evaluation's settings, or a run.env."
        )
    for name in ("WORLD_NAME", "MODEL_S3_BUCKET", "MODEL_S3_PREFIX"):
        if not given.get(name):
            raise given.refusal(name, "is missing or empty. A DeepRacer evaluation needs it.")
    race_type(given)
    endpoint = given.text("S3_ENDPOINT_URL")
    settings = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "S3_ENDPOINT_URL")
    if endpoint and not any(map(os.environ.get, settings)):
        # A file must not decide where the organiser's signed requests are sent.
        given.warn("S3_ENDPOINT_URL", f"is not used. To use it, set AWS_ENDPOINT_URL={endpoint}")


def _s3_settings(given: Parameters) -> dict[str, str]:
    key, region = given.text("S3_KMS_CMK_ARN"), given.text("AWS_REGION")
    if key.isalpha():  # Files that are passed around have a word in its place.
        given.warn("S3_KMS_CMK_ARN", f"is {key[:80]!r}, which is no key's ARN, and is ignored.")
        key = ""
    settings = {"kms_key": key, "region": "" if region == "us-east-1" else region}  # The default.
    return {name: value for name, value in settings.items() if value}


def race_type(given: Parameters) -> str:
    """One of `RACE_TYPES`. As in DeepRacer, it is the counts that bring obstacles and bots."""
    written = given.text("RACE_TYPE", "TIME_TRIAL")
    for name in RACE_TYPES:
        if fold(name) == fold(written):
            return name
    raise given.refusal(
        "RACE_TYPE", f"is {written[:80]!r}; it must be one of {', '.join(RACE_TYPES)}."
    )


def world_name(given: Parameters) -> str:
    name = given.text("WORLD_NAME")
    if not given.get("TRACK_DIRECTION_CLOCKWISE"):
        return name
    suffix = "_cw" if given.flag("TRACK_DIRECTION_CLOCKWISE") else "_ccw"
    return name.removesuffix(suffix) + suffix  # A name copied from a log may end in it already.


class _Racers:
    """The racers, whom DeepRacer describes in parallel lists."""

    def __init__(self, given: Parameters) -> None:
        self._given = given
        self._count = max(len(given.items(f"MODEL_S3_{part}")) for part in ("BUCKET", "PREFIX"))
        if self._count > MAX_ENTRANTS:
            raise given.refusal("MODEL_S3_PREFIX", f"is over the limit of {MAX_ENTRANTS:,} models.")
        self._models = self._locations("MODEL_S3_BUCKET", "MODEL_S3_PREFIX")
        if "" in self._models:
            raise given.refusal("MODEL_S3_BUCKET", "has an empty item. Name each model's bucket.")
        self._names = self._distinct_names()
        # Only DeepRacer's old tournament job has METRICS_S3_PREFIX; an evaluation has a whole key.
        old_keys = given.get("METRICS_S3_PREFIX") or fold(given.text("JOB_TYPE")) == "tournament"
        self._is_tournament = bool(old_keys) and self._count > 1

    def format(self) -> dict[str, Any]:
        if self._is_tournament:
            return {"format": "knockout", "seeding": self._seeding()}
        if self._count > MAX_CARS:
            raise self._given.refusal(
                "MODEL_S3_PREFIX", f"lists {self._count} models, and a race has at most {MAX_CARS}."
            )
        if self._count > 1:  # DeepRacer runs one race, with the grid in the listed order.
            return {"format": "grand_prix", "seeding": self._names}
        return {"format": "time_trial"}

    def video(self) -> dict[str, Any]:
        overhead = self._given.flag("CAMERA_SUB_ENABLE", True)
        if not any(self._locations("MP4_S3_BUCKET", "MP4_S3_OBJECT_PREFIX")):
            return {"video": "none"}
        return {"video": "all", "views": ["pip", "chase", "top"] if overhead else ["pip", "chase"]}

    def entrants(self) -> list[dict[str, str]]:
        self._given.refuse_empty("EVAL_CHECKPOINT")
        checkpoint = self._given.text("EVAL_CHECKPOINT", "best")
        if checkpoint.lower() in ("best", "last"):
            checkpoint = checkpoint.lower()
        prefixes = self._per_racer("MODEL_S3_PREFIX")
        for prefix, key in zip(
            prefixes, self._per_racer("MODEL_METADATA_FILE_S3_KEY"), strict=True
        ):
            if key and not key.endswith(f"{prefix.strip('/')}/model/model_metadata.json"):
                raise self._given.refusal(
                    "MODEL_METADATA_FILE_S3_KEY",
                    f"cannot be honoured for {key}: a model races with the model_metadata.json in "
                    "its own model folder. Put that file there, and remove this key.",
                )
        return [
            {"name": name, "model": model, "checkpoint": checkpoint} | colour
            for name, model, colour in zip(self._names, self._models, self._colours(), strict=True)
        ]

    def job(self) -> dict[str, Any]:
        metrics = "METRICS_S3_OBJECT_KEY" if self._given.get("METRICS_S3_OBJECT_KEY") else None
        places = {
            "simtrace": self._locations("SIMTRACE_S3_BUCKET", "SIMTRACE_S3_PREFIX"),
            "metrics": self._locations("METRICS_S3_BUCKET", metrics or "METRICS_S3_PREFIX"),
            "video": self._locations("MP4_S3_BUCKET", "MP4_S3_OBJECT_PREFIX"),
        }
        outputs = []
        for index, name in enumerate(self._names):
            own = {kind: each[index] for kind, each in places.items() if each[index]}
            if self._is_tournament:
                own = {kind: _with_race_folder(kind, place) for kind, place in own.items()}
            if "metrics" in own and not metrics:
                own["metrics"] += "/evaluation_metrics.json"
            if own:
                outputs.append({"entrant": name, **own})
        job: dict[str, Any] = {"outputs": outputs} if outputs else {}
        if self._is_tournament:
            source = self._given.source
            job["report"] = join(parent(source), REPORT_FILE) if is_s3(source) else REPORT_FILE
        return job

    def _colours(self) -> list[dict[str, str]]:
        """In the order of the racers. Those beyond the list get their own, to tell them apart."""
        colours: list[dict[str, str]] = [{} for _ in self._names]
        for own, text in zip(colours, self._given.items("CAR_COLOR"), strict=False):
            try:
                own |= {"colour": read_colour(text)} if text else {}
            except ValueError:
                self._given.warn(
                    "CAR_COLOR", f"has the unknown colour {text[:80]!r}, which is ignored."
                )
        return colours

    def _seeding(self) -> list[str]:
        """Seed the racers so that our bracket pairs neighbours in the list, as DeepRacer does."""
        seeds = [seed for seed in bracket(self._count) if seed < self._count]
        return [name for _, name in sorted(zip(seeds, self._names, strict=True))]

    def _distinct_names(self) -> list[str]:
        lists = [self._per_racer(f"{kind}_NAME") for kind in ("DISPLAY", "RACER", "MODEL")]
        lists.append(tuple(map(posixpath.basename, self._models)))
        names: dict[str, None] = {}
        for choices in zip(*lists, strict=True):
            wanted = name = next(filter(None, choices), "racer")
            number = 1
            while name in names:
                number += 1
                name = f"{wanted} ({number})"
            if name != wanted:
                self._given.warn(
                    "DISPLAY_NAME", f"has the duplicate {wanted!r}, who races as {name!r}."
                )
            names[name] = None
        return list(names)

    def _locations(self, buckets: str, keys: str) -> list[str]:
        """Each racer's S3 location, or empty text if that output is switched off."""
        pairs = zip(self._per_racer(buckets), self._per_racer(keys), strict=True)
        return [
            f"s3://{bucket.strip('/')}/{key.strip('/')}".rstrip("/")
            if bucket and (key or buckets == "MODEL_S3_BUCKET")
            else ""
            for bucket, key in pairs
        ]

    def _per_racer(self, name: str) -> tuple[str, ...]:
        values = self._given.items(name) or ("",)
        if len(values) not in (1, self._count):
            raise self._given.refusal(
                name, f"has {len(values)} items for {self._count} models. Give one for each."
            )
        return values * (self._count // len(values))


def _with_race_folder(kind: str, place: str) -> str:
    return place if kind == "metrics" and place.endswith(".json") else f"{place}/{{uuid}}"
