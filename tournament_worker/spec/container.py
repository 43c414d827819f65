"""A job configured as DeepRacer's container was: by environment variables that locate its YAML."""

import posixpath
from collections.abc import Mapping

from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import join

VARIABLES = ("MODEL_S3_BUCKET", "MODEL_S3_PREFIX", "S3_YAML_NAME")


def job_from_environment(environ: Mapping[str, str]) -> tuple[str, str] | None:
    """The settings file and the default output beside it, or None if no variable is set.

    The output is the same each time, so a container that is restarted resumes.
    """
    missing = [name for name in VARIABLES if not environ.get(name)]
    if len(missing) == len(VARIABLES):
        return None
    if missing:
        raise InputError(
            f"{' and '.join(missing)} must be set too, to find the job's settings. Or give FILE."
        )
    bucket, prefix, name = (environ[name].strip("/") for name in VARIABLES)
    file = join(f"s3://{bucket}/{prefix}", name)
    return file, f"{posixpath.splitext(file)[0]}-results"
