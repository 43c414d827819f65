"""A checkpoint's variables: where its index says they are, and their checked values."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.compat.proto.tensor_shape_pb2 import TensorShapeProto

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.tensorflow_files import INDEX, shard_suffix
from tournament_worker.policies.translators.checkpoint.checksum import masked_crc32c
from tournament_worker.policies.translators.checkpoint.table import read_table

_SLOT = re.compile(r"/(Adam|RMSProp|Momentum)(_\d+)?$")
"""Ends the names of an optimiser's slots, which otherwise contain their variable's whole name."""


class _Entry(NamedTuple):
    """TensorFlow's `BundleEntryProto`, which TensorBoard lacks, in the order of its fields."""

    dtype: int = 0
    shape: bytes = b""
    shard: int = 0
    offset: int = 0
    size: int = 0
    checksum: int = 0
    slices: bytes = b""


class _Header(NamedTuple):
    """Likewise its `BundleHeaderProto`."""

    shards: int = 0
    big_endian: int = 0


class Variables:
    def __init__(self, source: str, files: Mapping[str, bytes]) -> None:
        """`files` holds each file's content, by what follows `source` in its name."""
        self.source, self._files = source, files
        try:
            table = read_table(files[INDEX])
            self._header = _Header(*_fields(table.pop(b"", b""), _Header()))
            self._entries = {
                key.decode(): _Entry(*_fields(value, _Entry()))
                for key, value in table.items()
                if not key.startswith(b"\0")  # A part of a partitioned variable.
            }
            self.shapes = {
                name: tuple(axis.size for axis in TensorShapeProto.FromString(entry.shape).dim)
                for name, entry in self._entries.items()
                if not _SLOT.search(name)
            }
        except (ValueError, DecodeError) as error:
            raise InputError(
                f"{source}{INDEX} is damaged or cut short ({error}). Download it again."
            ) from error

    def tensor(self, name: str) -> Any:
        entry = self._entries[name]
        if entry.slices or self._header.big_endian:
            raise InputError(
                f"{self.source}: the variable {name} is partitioned or big-endian, which cannot be "
                "read. Enter the model's frozen graph instead."
            )
        suffix = shard_suffix(entry.shard, self._header.shards)
        if suffix not in self._files:
            raise InputError(f"{self.source}{suffix} is missing. Add the file.")
        shard, end = self._files[suffix], entry.offset + entry.size
        if len(shard) < end:
            raise InputError(
                f"{self.source}{suffix} is cut short: it has {len(shard):,} bytes, and its index "
                f"needs at least {end:,}. Download it again."
            )
        content = shard[entry.offset : end]
        if masked_crc32c(content) != entry.checksum:
            raise InputError(
                f"{self.source}{suffix} is damaged, or belongs to another checkpoint: the checksum "
                f"of {name} does not match its index. Download both again."
            )
        shape = TensorShapeProto.FromString(entry.shape)
        return TensorProto(dtype=entry.dtype, tensor_shape=shape, tensor_content=content)


def _fields(message: bytes, defaults: tuple[Any, ...]) -> list[Any]:
    """The values of a protobuf's fields 1, 2 and so on."""
    found = {one.field_number: one.data for one in UnknownFieldSet(Empty.FromString(message))}
    values = [found.get(number, default) for number, default in enumerate(defaults, 1)]
    if list(map(type, values)) != list(map(type, defaults)):
        raise ValueError("an entry has the wrong form")
    return values
