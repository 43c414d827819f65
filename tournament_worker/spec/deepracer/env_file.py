"""A job's settings as environment variables: a `run.env`, or the simulator's own `robomaker.env`.

The early local set-ups had no `DR_` variables, and gave the simulator its parameters by name.
"""

import logging
import os
import re

from tournament_worker.base.errors import InputError
from tournament_worker.spec.deepracer.parameters import Parameters
from tournament_worker.spec.deepracer.run_env import run_env_parameters
from tournament_worker.spec.deepracer.shell_variables import Variable, read_variables

log = logging.getLogger(__name__)

_ASSIGNMENT = re.compile(r"^[ \t]*(export[ \t]+)?[A-Z_]\w*[ \t]*=", re.MULTILINE | re.IGNORECASE)
_YAML_KEY = re.compile(r"""^[ \t{]*["']?(entrants|world_name)["']?[ \t]*:""", re.MULTILINE | re.I)
_OF_A_RACE = {"WORLD_NAME", "MODEL_S3_BUCKET", "MODEL_S3_PREFIX"}
_OF_TRAINING = re.compile(
    r"SAGEMAKER_.*|TRAINING_JOB_ARN|REWARD_FILE_S3_KEY|NUMBER_OF_EPISODES|TARGET_REWARD_SCORE"
)
_TRAININGS_PLACES = re.compile(r"(METRICS|SIMTRACE|MP4|MODEL_METADATA_FILE)_S3_.*")
_OF_THE_CONTAINER = re.compile(
    r"(AWS_(?!REGION$)|ROS_|MINIO_|GAZEBO_|LIBGL_|MARKOV_|METRIC_|BUNDLE_|LOCAL_ENV_).*"
    r"|LOCAL|DISPLAY|DISPLAY_N|XAUTHORITY|APP_REGION|S3_YAML_NAME"
)


def is_env_file(text: str) -> bool:
    """A tournament file may hold such lines too, in an entrant's options."""
    return bool(_ASSIGNMENT.search(text)) and not _YAML_KEY.search(text)


def read_env_file(text: str, source: str) -> Parameters:
    outside = {name: value for name, value in os.environ.items() if name.startswith("DR_")}
    variables = read_variables(text, source, outside)
    own = {name: variable for name, variable in variables.items() if variable.key.line}
    if any(name.startswith("DR_") for name in own):
        return run_env_parameters(variables, source)
    if own.keys() & _OF_A_RACE:
        return _simulator_parameters(own, source)
    raise InputError(
        f"{source} holds NAME=VALUE lines, but no DeepRacer job: a run.env has DR_WORLD_NAME, and "
        "a robomaker.env has WORLD_NAME. A tournament file is written as `key: value`."
    )


def _simulator_parameters(variables: dict[str, Variable], source: str) -> Parameters:
    parameters = Parameters(source)
    serves_training = any(map(_OF_TRAINING.fullmatch, variables))
    for name, variable in variables.items():
        if serves_training and _TRAININGS_PLACES.fullmatch(name):
            where = parameters.where(variable.key)
            log.warning("%s is ignored, since the file is a training's too.", where)
        elif not (_OF_TRAINING.fullmatch(name) or _OF_THE_CONTAINER.fullmatch(name)):
            unset = variable.unset and f"uses ${variable.unset}, which is not set above it"
            items = variable.value.split(";") if name.endswith("_POSITIONS") else [variable.value]
            values = filter(None, map(str.strip, items))
            parameters.put(name, variable.key, *values, problem=variable.problem or unset)
    return parameters
