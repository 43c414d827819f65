"""Reads a checkpoint's `.index`, which is an uncompressed table in LevelDB's format.

The file ends in a footer that locates one block, whose values locate the blocks of entries.
"""

import io
from collections.abc import Iterator

from tournament_worker.policies.translators.checkpoint.checksum import masked_crc32c

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_BYTES = 48
_LONGEST_KEY = 1000


def read_table(content: bytes) -> dict[bytes, bytes]:
    """Raises `ValueError` if it is damaged."""
    if len(content) < _FOOTER_BYTES or not content.endswith(_MAGIC):
        raise ValueError("it does not end as an index does")
    footer = io.BytesIO(content[-_FOOTER_BYTES:])
    _, _, offset, size = (_varint(footer) for _ in range(4))
    table: dict[bytes, bytes] = {}
    end = 0
    for _, place in _entries(_block(content, offset, size)):
        stream = io.BytesIO(place)
        offset, size = _varint(stream), _varint(stream)
        if offset < end:
            raise ValueError("its blocks overlap")
        table.update(_entries(_block(content, offset, size)))
        end = offset + size + 1
    return table


def _block(content: bytes, offset: int, size: int) -> bytes:
    """A block is followed by a byte that names its compression, and by the checksum of both."""
    end = offset + size + 1
    if masked_crc32c(content[offset:end]).to_bytes(4, "little") != content[end : end + 4]:
        raise ValueError("a checksum does not match")
    if content[end - 1]:
        raise ValueError("it is compressed")
    return content[offset : end - 1]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as a part of the key before it and a new ending."""
    restarts = int.from_bytes(block[-4:], "little")
    end = len(block) - 4 * (restarts + 1)
    stream, key = io.BytesIO(block), b""
    while stream.tell() < end:
        shared, added, value_size = (_varint(stream) for _ in range(3))
        if shared + added > _LONGEST_KEY or stream.tell() + added + value_size > end:
            raise ValueError("an entry is too long")
        key = key[:shared] + stream.read(added)
        yield key, stream.read(value_size)


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 63, 7):
        if not (byte := stream.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number
    raise ValueError("a number is cut short")
