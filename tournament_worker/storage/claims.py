"""The objects by which runs claim an S3 prefix. Each request here is tried only once."""

import os
import secrets
import socket
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Self

import psutil
from botocore.exceptions import ClientError
from pydantic import BaseModel, ValidationError

from tournament_worker.storage.protocol import LOCK_KEY
from tournament_worker.storage.s3 import S3Store
from tournament_worker.storage.s3_failures import error_code, may_pass
from tournament_worker.storage.s3_settings import upload_arguments


class Claim(BaseModel):
    token: str = ""
    host: str = "unknown"
    machine: str = ""
    """Equal for processes that can see each other's ids."""
    pid: int = 0
    expiry_s: float
    renewal: int = 0
    """Makes each renewal's ETag differ from the last."""

    @classmethod
    def of_this_process(cls, expiry_s: float) -> Self:
        return cls(
            token=secrets.token_hex(16),
            host=socket.gethostname(),
            machine=_this_machine(),
            pid=os.getpid(),
            expiry_s=expiry_s,
        )

    @property
    def is_local(self) -> bool:
        return self.machine == _this_machine()

    @property
    def has_died(self) -> bool:
        """Known only of a process on this machine."""
        return self.is_local and not _is_alive(self.pid)


@dataclass(frozen=True)
class Sighting:
    claim: Claim
    etag: str
    age_s: float


class Claims:
    """In a versioned bucket, it deletes each version that it wrote once that is outdated."""

    def __init__(self, store: S3Store, usual_expiry_s: float) -> None:
        self._store, self._usual_expiry_s = store, usual_expiry_s
        self._versions: list[str] = []
        self.keeps_versions = False
        """Whether the bucket has refused to delete one."""

    def listed(self) -> set[str]:
        return set(self._store.list_once(LOCK_KEY))

    def other_than(self, own: str) -> dict[str, Sighting]:
        return {key: seen for key in self.listed() - {own} if (seen := self._look(key))}

    def write(self, key: str, claim: Claim) -> None:
        version = self._store.client.put_object(
            Bucket=self._store.bucket,
            Key=self._store.prefix + key,
            Body=claim.model_dump_json().encode(),
            **upload_arguments(),
        ).get("VersionId")
        # Where versioning is suspended, each write replaces the one version called "null".
        if version and version != "null":
            self._versions.append(version)
            self._prune(key, keep=1)

    def withdraw(self, key: str) -> None:
        self._store.client.delete_object(Bucket=self._store.bucket, Key=self._store.prefix + key)
        self._prune(key, keep=0)

    def _prune(self, key: str, keep: int) -> None:
        while len(self._versions) > keep and not self.keeps_versions:
            try:
                self._store.client.delete_object(
                    Bucket=self._store.bucket,
                    Key=self._store.prefix + key,
                    VersionId=self._versions[0],
                )
            except ClientError as error:
                self.keeps_versions = not may_pass(error)
                return
            del self._versions[0]

    def _look(self, key: str) -> Sighting | None:
        try:
            response = self._store.client.get_object(
                Bucket=self._store.bucket, Key=self._store.prefix + key
            )
        except ClientError as error:
            # With list rights only for a prefix, Amazon says AccessDenied of a key that has gone.
            if error_code(error) == "NoSuchKey" or key not in self.listed():
                return None
            raise
        try:
            claim = Claim.model_validate_json(response["Body"].read())
        except ValidationError:
            claim = Claim(expiry_s=self._usual_expiry_s)
        date = response["ResponseMetadata"]["HTTPHeaders"].get("date")
        age = parsedate_to_datetime(date) - response["LastModified"] if date else None
        # Both stamps are whole seconds, so their difference may be one too many.
        return Sighting(claim, response["ETag"], max(age.total_seconds() - 1, 0) if age else 0)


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
