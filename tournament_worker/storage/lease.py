"""A claim on an S3 prefix: one object, replaced only by conditional writes.

No two clocks are compared. The holder times its lease on its own clock from before it sent the
write; a rival times it on the server's, from when the write arrived.
"""

import contextlib
import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel, ValidationError

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage.protocol import LOCK_KEY
from tournament_worker.storage.s3 import S3Store
from tournament_worker.storage.s3_connection import error_code

EXPIRY_S = 30.0
RENEWALS_PER_EXPIRY = 10
RELEASE_S = 1.5

log = logging.getLogger(__name__)


class Claim(BaseModel):
    """The content of the lease's object on S3."""

    token: str = ""
    host: str = "unknown"
    machine: str = ""
    """Equal for processes that can see each other's ids."""
    pid: int = 0
    expiry_s: float = EXPIRY_S
    renewal: int = 0
    """Makes each renewal's ETag differ from the last."""


@dataclass(frozen=True)
class Sighting:
    claim: Claim
    etag: str
    age_s: float


class Lease:
    def __init__(self, store: S3Store) -> None:
        self._store = store
        self._key = store.prefix + LOCK_KEY
        self._claim = Claim(
            token=secrets.token_hex(16),
            host=socket.gethostname(),
            machine=_this_machine(),
            pid=os.getpid(),
            expiry_s=EXPIRY_S,
        )
        self._etag = ""
        self._safe_until = 0.0
        self._lost = False
        self._renewing = threading.RLock()
        self._stop = threading.Event()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        self._acquire()
        keeper = threading.Thread(target=self._keep, name="lease", daemon=True)
        keeper.start()
        self._store.before_write = self._confirm
        try:
            yield
        finally:
            self._stop.set()
            keeper.join(RELEASE_S)  # During an outage, leave the lease to expire.
            if not self._lost:
                self._store.before_write = None

    def _acquire(self) -> None:
        """Watch another run's lease until it shows life by a renewal, or expires."""
        first: Sighting | None = None
        started = time.monotonic()
        while True:
            seen = self._store.call(self._look, LOCK_KEY)
            if seen and first and seen.etag != first.etag:
                raise self._in_use(seen.claim)
            if seen is None or self._is_over(seen, time.monotonic() - started):
                if self._store.call(partial(self._put, seen.etag if seen else None), LOCK_KEY):
                    return
                raise self._in_use(None)
            if seen.claim.machine == self._claim.machine:
                raise self._in_use(seen.claim)
            if first is None:
                first = seen
                log.warning(
                    "%s was claimed by a run on %s. Waiting up to %.0f s to see if it is alive.",
                    self._store.location,
                    seen.claim.host,
                    seen.claim.expiry_s - seen.age_s,
                )
            time.sleep(self._claim.expiry_s / RENEWALS_PER_EXPIRY / 3)

    def _is_over(self, seen: Sighting, watched_s: float) -> bool:
        if max(seen.age_s, watched_s) > seen.claim.expiry_s:
            return True
        return seen.claim.machine == self._claim.machine and not _is_alive(seen.claim.pid)

    def _keep(self) -> None:
        """Renew until told to stop, then release. A failure here is the next write's to report."""
        stopping = False
        while not (stopping or self._lost):
            stopping = self._stop.wait(self._claim.expiry_s / RENEWALS_PER_EXPIRY)
            with contextlib.suppress(BotoCoreError, ClientError):
                self._renew()
                if stopping and not self._lost:
                    self._store.client.delete_object(Bucket=self._store.bucket, Key=self._key)

    def _confirm(self) -> None:
        """After an outage or a suspend, find out whose the lease is before writing anything."""
        if _now() > self._safe_until:
            self._renew()
        if self._lost:
            raise TournamentError(
                f"another run has taken over {self._store.location}, so this one has stopped. "
                "Its finished heats are kept."
            )

    def _renew(self) -> None:
        with self._renewing:
            if not self._lost and not self._put(self._etag):
                self._lost = True

    def _put(self, etag: str | None) -> bool:
        """Write our claim if the object is still as last seen. Returns whether it is now ours."""
        self._claim.renewal += 1
        condition: dict[str, Any] = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        sent = _now()
        try:
            self._etag = self._store.client.put_object(
                Bucket=self._store.bucket,
                Key=self._key,
                Body=self._claim.model_dump_json().encode(),
                **condition,
            )["ETag"]
        except ClientError as error:
            if error_code(error) not in ("PreconditionFailed", "NoSuchKey"):
                raise
            # An earlier write of ours may have arrived although its answer did not.
            seen = self._look()
            ours = seen is not None and seen.claim.token == self._claim.token
            return seen is not None and ours and seen.etag != etag and self._put(seen.etag)
        self._safe_until = sent + self._claim.expiry_s / 2
        return True

    def _look(self) -> Sighting | None:
        try:
            response = self._store.client.get_object(Bucket=self._store.bucket, Key=self._key)
        except ClientError as error:
            if error_code(error) == "NoSuchKey":
                return None
            raise
        try:
            claim = Claim.model_validate_json(response["Body"].read())
        except ValidationError:
            claim = Claim(expiry_s=self._claim.expiry_s)
        date = response["ResponseMetadata"]["HTTPHeaders"].get("date")
        age = parsedate_to_datetime(date) - response["LastModified"] if date else None
        # Both stamps are whole seconds, so their difference may be one too many.
        return Sighting(claim, response["ETag"], max(age.total_seconds() - 1, 0) if age else 0)

    def _in_use(self, claim: Claim | None) -> InputError:
        holder = f" (process {claim.pid} on {claim.host})" if claim else ""
        return InputError(
            f"{self._store.location} is in use by another run{holder}. "
            "Wait for it, or choose another --out."
        )


def _now() -> float:
    """A steady clock that, where there is one, also counts the time a laptop slept."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def _this_machine() -> str:
    """An id shared only by processes that see each other's pids. A container has its own."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()} {_first_process_start()}"
    except OSError:
        return socket.gethostname()


def _first_process_start() -> str:
    """When process 1 started. This tells a restarted container from its earlier self."""
    try:
        return Path("/proc/1/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
    except OSError:  # /proc hides other users' processes.
        return ""


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.AccessDenied:
        return True
    except psutil.NoSuchProcess:
        return False
