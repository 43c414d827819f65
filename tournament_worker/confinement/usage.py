"""What a program uses together with all its children, and whether that is too much.

Without root there are no control groups or quotas, so this measures and the caller kills. It reads
/proc itself because it runs at every step of a race, where psutil would be too slow.
"""

import os
import stat

MEMORY_LIMIT_BYTES = 2 * 2**30
PROCESS_LIMIT = 64
_SPARE_DISK_BYTES = 16 * 2**20
_LEAST_FILE_BYTES = 4096

TOO_MUCH_MEMORY = f"ran out of memory: over {MEMORY_LIMIT_BYTES // 2**30} GiB in all its processes"
TOO_MANY_PROCESSES = f"started over {PROCESS_LIMIT} processes"
TOO_MUCH_DISK = "filled its scratch folder past the limit on disk space"


def disk_limit_bytes(scratch: str) -> int:
    """For a folder that holds just the program's own files: room to unpack them, and some more."""
    return 3 * _folder_bytes(scratch) + _SPARE_DISK_BYTES


class Usage:
    """Of the session that `leader` leads."""

    def __init__(self, leader: int, scratch: str, disk_limit_bytes: int) -> None:
        self._leader, self._scratch, self._disk_limit_bytes = leader, scratch, disk_limit_bytes
        self._family, self._newest_pid = [leader], b""
        self._safe_until_bytes = -1
        """The leader cannot write its way past the disk limit before it has written this in all."""

    def excess(self) -> str | None:
        """The limit that it has passed, if any."""
        self._family = _session(self._leader)
        return self._family_excess() or self._disk_excess()

    def quick_excess(self, has_many_files: bool) -> str | None:
        """`excess`, sparing what it can for a lone process. RLIMIT_DATA holds its memory."""
        newest_pid = _read("/proc/loadavg").rpartition(b" ")[2]
        if len(self._family) > 1 or newest_pid != self._newest_pid:
            self._family, self._newest_pid = _session(self._leader), newest_pid
        if len(self._family) > 1:
            return self._family_excess() or self._disk_excess()
        if not has_many_files:
            return self._disk_excess()
        if (written_bytes := self._written_bytes()) > self._safe_until_bytes:
            self._safe_until_bytes = written_bytes + self._disk_left_bytes()
        return TOO_MUCH_DISK if written_bytes > self._safe_until_bytes else None

    def _family_excess(self) -> str | None:
        if len(family := self._family) > PROCESS_LIMIT:
            return TOO_MANY_PROCESSES
        # The first sum is quick, but counts a page once for each process that shares it.
        if _sum_bytes(family, "status", b"RssAnon", b"RssShmem", b"VmSwap") > MEMORY_LIMIT_BYTES:
            shares = (b"Pss_Anon", b"Pss_Shmem", b"SwapPss")
            if _sum_bytes(family, "smaps_rollup", *shares) > MEMORY_LIMIT_BYTES:
                return TOO_MUCH_MEMORY
        return None

    def _disk_excess(self) -> str | None:
        return TOO_MUCH_DISK if self._disk_left_bytes() < 0 else None

    def _disk_left_bytes(self) -> int:
        try:
            used_bytes = _folder_bytes(self._scratch) + _nameless_bytes(self._family)
        except OSError:  # It made a folder that cannot be measured.
            return -1
        return self._disk_limit_bytes - used_bytes

    def _written_bytes(self) -> int:
        return _field(_read(f"/proc/{self._leader}/io"), b"wchar")


def _session(leader: int) -> list[int]:
    members = []
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        try:
            if os.getsid(pid) == leader:
                members.append(pid)
        except OSError:
            continue
    return members


def _sum_bytes(family: list[int], file: str, *keys: bytes) -> int:
    texts = (_read(f"/proc/{pid}/{file}") for pid in family)
    return 1024 * sum(_field(text, key) for text in texts for key in keys)


def _folder_bytes(top: str) -> int:
    """By the files' lengths, which unlike their blocks are the same on every file system."""
    total, folders = 0, [top]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    size = 0 if is_folder else entry.stat(follow_symlinks=False).st_size
                    total += max(size, _LEAST_FILE_BYTES)
                    folders += [entry.path] * is_folder
        except (FileNotFoundError, NotADirectoryError):
            continue
    return total


def _nameless_bytes(family: list[int]) -> int:
    """Of the files that are open but in no folder, such as a `TemporaryFile`."""
    sizes = {}
    for pid in family:
        try:
            with os.scandir(f"/proc/{pid}/fd") as entries:
                for status in map(os.DirEntry.stat, entries):
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_size
        except OSError:
            continue
    return sum(sizes.values())


def _field(text: bytes, key: bytes) -> int:
    words = text.partition(b"\n%b:" % key)[2].split(maxsplit=1)
    return int(words[0]) if words else 0


def _read(path: str) -> bytes:
    """Nothing, if the process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(2**13)
    except OSError:
        return b""
