"""The files of one TensorFlow checkpoint: `NAME.ckpt.index`, its data shards and its `.meta`."""

import posixpath
import re
from collections.abc import Collection

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.files import MODEL_LIMIT_BYTES, TEXT_LIMIT_BYTES, ModelFiles

SUFFIX = ".ckpt"
INDEX, META = ".index", ".meta"
_PART = re.compile(r"(.+\.ckpt)\.(?:index|meta|data-\d{5}-of-(\d{5}))")


def shard_suffix(shard: int, shards: int) -> str:
    return f".data-{shard:05}-of-{shards:05}"


def checkpoints(names: Collection[str]) -> list[str]:
    """The path up to `.ckpt` of each checkpoint that has any file here."""
    return sorted({part[1] for name in names if (part := _PART.fullmatch(name))})


def whole_checkpoints(names: Collection[str]) -> list[str]:
    """Those that have their index and some data."""
    parts, known = map(_PART.fullmatch, names), set(names)
    return sorted({part[1] for part in parts if part and part[2] and part[1] + INDEX in known})


def read_checkpoint(files: ModelFiles, checkpoint: str) -> tuple[bytes, dict[str, bytes]]:
    """All of its data, and each of its files by what follows `.ckpt`."""
    parts = [p for name in files.names if (p := _PART.fullmatch(name)) and p[1] == checkpoint]
    shards = max([1, *(int(part[2]) for part in parts if part[2])])
    data = [shard_suffix(shard, shards) for shard in range(shards)]
    present = {part[0].removeprefix(checkpoint) for part in parts}
    if absent := next((suffix for suffix in (INDEX, *data) if suffix not in present), None):
        raise files.not_yet(
            posixpath.dirname(checkpoint),
            f"{files.label(checkpoint)}{absent} is missing, and the checkpoint cannot race without "
            "it. Add the file.",
        )
    contents = {INDEX: files.read_weights(checkpoint + INDEX, TEXT_LIMIT_BYTES)}
    for suffix in [*data, META] if META in present else data:
        contents[suffix] = files.read_weights(checkpoint + suffix)
        if sum(map(len, contents.values())) > MODEL_LIMIT_BYTES:
            raise InputError(
                f"{files.label(checkpoint)} is past the limit of {MODEL_LIMIT_BYTES // 2**30} GiB "
                "in all. Enter its frozen graph instead."
            )
    return b"".join(contents[suffix] for suffix in data), contents
