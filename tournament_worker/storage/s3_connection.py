"""The S3 client, and which of its failures are worth waiting out."""

import functools
import logging
import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import boto3
import tenacity
from botocore import exceptions
from botocore.config import Config

from tournament_worker.base.errors import InputError, TournamentError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

Result = TypeVar("Result")

OUTAGE_VARIABLE = "TOURNAMENT_S3_OUTAGE_S"
DEFAULT_OUTAGE_S = 1800.0
FIRST_CONTACT_S = 3.0

_BACK_OFF = tenacity.wait_random_exponential(multiplier=0.1, max=5)
_WARN_AT_ATTEMPT = 6
_CONFIG = Config(
    connect_timeout=4,
    read_timeout=30,
    max_pool_connections=32,
    tcp_keepalive=True,
    # boto3 counts attempts, and an outage is measured in time: `Connection.call` does the retrying.
    retries={"total_max_attempts": 1},
)
_BROKEN_LINK = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
)
_PASSING_CODES = {"RequestTimeout", "IncompleteBody", "BadDigest", "ConditionalRequestConflict"}
_CREDENTIALS_REMEDY = "Check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

log = logging.getLogger(__name__)


class Connection:
    """One client, shared by every store of a process that has the same AWS settings."""

    def __init__(self) -> None:
        # DeepRacer's container has variables of its own. Those of AWS come first.
        has_endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT_URL_S3")
        endpoint = None if has_endpoint else os.environ.get("S3_ENDPOINT_URL") or None
        try:
            session = boto3.Session()
            region = session.region_name or os.environ.get("APP_REGION") or None
            self.client: S3Client = session.client(
                "s3", region_name=region, endpoint_url=endpoint, config=_CONFIG
            )
        except (exceptions.BotoCoreError, ValueError) as error:
            raise InputError(f"the AWS settings are not usable: {error}") from error
        self.has_answered = False

    def call(self, request: Callable[[], Result], location: str, known_good: bool) -> Result:
        """Make a request, again and again while it fails in a way that may pass."""
        outage_s = _outage_s()

        def left_s(state: tenacity.RetryCallState) -> float:
            allowed_s = outage_s if known_good or self.has_answered else FIRST_CONTACT_S
            return allowed_s - (state.seconds_since_start or 0)

        def note_failure(state: tenacity.RetryCallState) -> None:
            error = state.outcome and state.outcome.exception()
            self.has_answered |= isinstance(error, exceptions.ClientError)
            if state.attempt_number == _WARN_AT_ATTEMPT and (known_good or self.has_answered):
                log.warning("S3 is not answering (%s). Retrying for %.0f s.", error, left_s(state))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(may_pass),
            after=note_failure,
            stop=lambda state: left_s(state) <= 0,
            wait=lambda state: min(_BACK_OFF(state), left_s(state)),
            reraise=True,
        )
        try:
            result = retrying(request)
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            if not may_pass(error):
                raise _refusal(error, location) from error
            raise TournamentError(f"{location}: {self._gave_up(error, known_good)}") from error
        self.has_answered = True
        return result

    def _gave_up(self, error: Exception, known_good: bool) -> str:
        url = self.client.meta.endpoint_url
        if not (known_good or self.has_answered):
            return f"cannot reach S3 at {url} ({error}). Check AWS_ENDPOINT_URL and the network."
        return (
            f"S3 at {url} has failed for {_outage_s():g} s ({error}). Run the same command again "
            f"when it is back; {OUTAGE_VARIABLE} sets how long to wait."
        )


def connect() -> Connection:
    names = ("AWS_", "S3_ENDPOINT_URL", "APP_REGION")
    settings = frozenset(item for item in os.environ.items() if item[0].startswith(names))
    return _connection(os.getpid(), settings)


@functools.lru_cache(maxsize=8)
def _connection(pid: int, settings: frozenset[tuple[str, str]]) -> Connection:
    """The arguments are the cache's key: a forked child must not share its parent's sockets."""
    return Connection()


def error_code(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def may_pass(error: BaseException) -> bool:
    if not isinstance(error, exceptions.ClientError):
        return isinstance(error, _BROKEN_LINK)
    status = _status(error)
    return status in (408, 429, 500, 502, 503, 504) or error_code(error) in _PASSING_CODES


def _status(error: exceptions.ClientError) -> int:
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)


def _refusal(error: Exception, location: str) -> TournamentError:
    if isinstance(error, exceptions.NoCredentialsError):
        return InputError(f"{location}: no AWS credentials were found. {_CREDENTIALS_REMEDY}.")
    if isinstance(error, exceptions.ParamValidationError):
        return InputError(f"{location} is not a valid S3 location. Write s3://BUCKET/PREFIX.")
    if not isinstance(error, exceptions.ClientError):
        return InputError(f"{location}: {error}")
    code = error_code(error)
    if code == "NoSuchBucket":
        return InputError(f"{location}: no such bucket. Create it, or check AWS_ENDPOINT_URL.")
    if _status(error) in (401, 403):
        return InputError(
            f"{location}: access is denied ({code}). {_CREDENTIALS_REMEDY}, "
            "and the bucket's policy."
        )
    if _status(error) == 507 or "QuotaExceeded" in code:
        return TournamentError(
            f"cannot write {location}: the S3 server's storage is full. Finished heats are kept: "
            "free some space and run the same command again."
        )
    return InputError(f"{location}: S3 refused the request. {error}")


def _outage_s() -> float:
    text = os.environ.get(OUTAGE_VARIABLE) or str(DEFAULT_OUTAGE_S)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{OUTAGE_VARIABLE} is {text!r}. Set it to a number of seconds.")
    return seconds
