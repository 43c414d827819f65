"""The S3 client, which waits out the failures that may pass."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import boto3
import tenacity
from botocore import exceptions
from botocore.config import Config
from botocore.credentials import RefreshableCredentials

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage import s3_settings
from tournament_worker.storage.s3_failures import error_code, may_pass, refusal

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

Result = TypeVar("Result")

FIRST_CONTACT_S = 3.0

_BACK_OFF = tenacity.wait_random_exponential(multiplier=0.1, max=5)
_WARN_AT_ATTEMPT = 6
_CONFIG = Config(
    connect_timeout=4,
    read_timeout=30,
    max_pool_connections=32,
    tcp_keepalive=True,
    # `Connection.call` does the retrying. boto3 counts attempts, where an outage is measured in
    # time, and it would repeat a write without asking whether the lease still holds.
    retries={"total_max_attempts": 1},
)

log = logging.getLogger(__name__)


class Connection:
    """One client, shared by every store of a process that has the same AWS settings."""

    def __init__(self) -> None:
        self.has_answered = False
        self._client: S3Client | None = None
        self._connecting = threading.Lock()
        self._renews_credentials = False
        with contextlib.suppress(exceptions.BotoCoreError):
            self._client = self._new_client()

    @property
    def client(self) -> "S3Client":
        """If the credentials could not be fetched at first, each request tries again."""
        with self._connecting:
            self._client = self._client or self._new_client()
            return self._client

    def call(self, request: Callable[[], Result], location: str, known_good: bool) -> Result:
        """Make a request, again and again while it fails in a way that may pass."""
        outage_s = s3_settings.outage_s()

        def left_s(state: tenacity.RetryCallState) -> float:
            allowed_s = outage_s if known_good or self.has_answered else FIRST_CONTACT_S
            return allowed_s - (state.seconds_since_start or 0)

        def note_failure(state: tenacity.RetryCallState) -> None:
            error = state.outcome and state.outcome.exception()
            self.has_answered |= isinstance(error, exceptions.ClientError)
            if state.attempt_number == _WARN_AT_ATTEMPT and (known_good or self.has_answered):
                log.warning("S3 is not answering (%s). Retrying for %.0f s.", error, left_s(state))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            after=note_failure,
            stop=lambda state: left_s(state) <= 0,
            wait=lambda state: min(_BACK_OFF(state), left_s(state)),
            reraise=True,
        )
        try:
            result = retrying(request)
        except (exceptions.BotoCoreError, exceptions.ClientError, RuntimeError) as error:
            if self._may_pass(error):
                raise self._gave_up(error, location, known_good) from error
            if isinstance(error, RuntimeError):
                raise
            raise refusal(error, location) from error
        self.has_answered = True
        return result

    def _new_client(self) -> "S3Client":
        try:
            session = boto3.Session(region_name=s3_settings.chosen_region())
            self._renews_credentials = isinstance(session.get_credentials(), RefreshableCredentials)
            return session.client(
                "s3",
                region_name=session.region_name or s3_settings.jobs_region(),
                endpoint_url=s3_settings.jobs_endpoint(),
                config=_CONFIG,
            )
        except (exceptions.BotoCoreError, ValueError) as error:
            if may_pass(error):
                raise
            raise InputError(f"the AWS settings are not usable: {error}") from error

    def _may_pass(self, error: BaseException) -> bool:
        # While a refresh fails, botocore may go on signing with the credentials that it has.
        return may_pass(error) or (self._renews_credentials and error_code(error) == "ExpiredToken")

    def _gave_up(self, error: Exception, location: str, known_good: bool) -> TournamentError:
        server = f"S3 at {self._client.meta.endpoint_url}" if self._client else "S3"
        if known_good or self.has_answered:
            return TournamentError(
                f"{location}: {server} has failed for {s3_settings.outage_s():g} s ({error}). Run "
                f"the same command again when it is back; {s3_settings.OUTAGE_VARIABLE} sets how "
                "long to wait."
            )
        if isinstance(error, exceptions.CredentialRetrievalError):
            is_a_service = error.kwargs["provider"] == "container-role"
            return (TournamentError if is_a_service else InputError)(f"{location}: {error}")
        return TournamentError(
            f"{location}: cannot reach {server} ({error}). Check AWS_ENDPOINT_URL and the network."
        )


def connect() -> Connection:
    names = ("AWS_", "S3_ENDPOINT_URL", "APP_REGION")
    settings = frozenset(item for item in os.environ.items() if item[0].startswith(names))
    return _connection(os.getpid(), settings)


@functools.lru_cache(maxsize=8)
def _connection(pid: int, settings: frozenset[tuple[str, str]]) -> Connection:
    """The arguments are the cache's key: a forked child must not share its parent's sockets."""
    return Connection()
