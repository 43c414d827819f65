"""Makes what was written survive a power cut, and knows a full disk."""

import ctypes
import errno
import os
from pathlib import Path


def is_disk_full(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def sync_disk(folder: Path) -> None:
    """Wait for all that was written to a folder's file system, which beats many a `sync`."""
    if (syncfs := getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)) is None:
        os.sync()
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        failure = ctypes.get_errno() if syncfs(descriptor) else 0
    finally:
        os.close(descriptor)
    if failure in (errno.ENOSYS, errno.EINVAL, errno.EPERM):  # The system does not offer it here.
        os.sync()
    elif failure:
        raise OSError(failure, os.strerror(failure))
