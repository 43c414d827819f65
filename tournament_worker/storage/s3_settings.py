"""The S3 settings that boto3 does not read for itself.

They lie in the environment, where workers and nodes find them too. Entrants' code gets none of it.
"""

import math
import os
from typing import Any

from tournament_worker.base.errors import InputError

KEY_VARIABLE = "S3_KMS_CMK_ARN"
OUTAGE_VARIABLE = "TOURNAMENT_S3_OUTAGE_S"
DEFAULT_OUTAGE_S = 1800.0

# DeepRacer's container has variables of its own. Those of AWS come first.
_KEYS = (KEY_VARIABLE, "S3_KMS_CMK_ARN_ENV")
_REGIONS = ("AWS_REGION", "AWS_DEFAULT_REGION")
_JOBS_REGION = "APP_REGION"


def default_to(key: str | None, region: str | None) -> None:
    """Use these from now on, here and in every later child, unless the organiser has set others."""
    if key and not kms_key():
        os.environ[KEY_VARIABLE] = key
    if region and not jobs_region():
        os.environ[_JOBS_REGION] = region


def inherited() -> dict[str, str]:
    """The variables for a worker on another machine, which has its own credentials and endpoint."""
    names = (*_REGIONS, _JOBS_REGION, OUTAGE_VARIABLE)
    values = {name: os.environ.get(name) for name in names} | {KEY_VARIABLE: kms_key()}
    return {name: value for name, value in values.items() if value}


def kms_key() -> str | None:
    return _first(*_KEYS)


def upload_arguments() -> dict[str, Any]:
    """For every `put_object`.

    A bucket whose ACLs are disabled accepts this one ACL, and MinIO ignores it. It goes only with
    a key, since Amazon asks for a further right, `s3:PutObjectAcl`, of whoever sends it.
    """
    if not (key := kms_key()):
        return {}
    return {
        "ServerSideEncryption": "aws:kms",
        "SSEKMSKeyId": key,
        "ACL": "bucket-owner-full-control",
    }


def chosen_region() -> str | None:
    """In the order of the AWS command line. It overrides a profile's."""
    return _first(*_REGIONS)


def jobs_region() -> str | None:
    return _first(_JOBS_REGION)


def jobs_endpoint() -> str | None:
    return None if _first("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3") else _first("S3_ENDPOINT_URL")


def outage_s() -> float:
    text = _first(OUTAGE_VARIABLE) or str(DEFAULT_OUTAGE_S)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{OUTAGE_VARIABLE} is {text!r}. Set it to a number of seconds.")
    return seconds


def _first(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
