"""What the stores refuse."""

from tournament_worker.base.errors import InputError


class AccessDeniedError(InputError):
    """S3 has refused to read or to list."""


class MissingOrDeniedError(AccessDeniedError):
    """Amazon says the same of a missing file and a forbidden one to those who may not list."""


def check_key(key: str, location: str) -> None:
    if key.startswith("/") or ".." in key.split("/") or "\0" in key:
        raise InputError(f"{key!r} is not a path inside {location}.")


def check_size(location: str, size_bytes: int, limit_bytes: int | None) -> None:
    if limit_bytes is not None and size_bytes > limit_bytes:
        limit = f"{limit_bytes / 2**20:g} MiB" if limit_bytes >= 2**20 else f"{limit_bytes} bytes"
        raise InputError(
            f"{location} is larger than the limit of {limit} for a file of its kind. "
            "Check that it is the right file."
        )
