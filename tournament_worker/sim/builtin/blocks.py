"""Two vector operations that each overwrite a `BLOCK` of a row's pixels, which must have room.

Left to itself, the compiler vectorises only long loops. These work on any processor, since LLVM
splits a vector that is too wide.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tournament_worker.sim.builtin.sampling import FRACTION_BITS

BLOCK = 16

_I32 = ir.IntType(32)
_WORDS = ir.VectorType(_I32, BLOCK)
_CHANNELS = ir.VectorType(ir.IntType(16), 2 * BLOCK)
"""Two of each pixel's four bytes, with room to multiply them."""


@intrinsic  # type: ignore[untyped-decorator]
def fill_block(_: Any, pixels: Any, first: Any, colour: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = context.make_array(pixels)(context, builder, arguments[0]).data
        _store(builder, _everywhere(builder, arguments[2]), row, arguments[1])

    return types.void(pixels, types.intp, types.uint32), generate


@intrinsic  # type: ignore[untyped-decorator]
def sample_block(
    _: Any, pixels: Any, first: Any, count: Any, texels: Any, side: Any, way: Any
) -> Any:
    """Filter `count` pixels out of a square of texels, as `sampling.bilinear` does.

    `way` holds the first sample's u and v, then the step to the next, all in fixed point.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, square = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 3)
        )
        u, v, step_u, step_v = (
            _everywhere(builder, builder.extract_value(arguments[5], i)) for i in range(4)
        )
        lanes = _WORDS(list(range(BLOCK)))
        in_use = builder.icmp_signed("<", lanes, _everywhere(builder, arguments[2]))
        steps = builder.select(in_use, lanes, _WORDS(None))
        u, v = (builder.add(a, builder.mul(steps, b)) for a, b in ((u, step_u), (v, step_v)))
        column, line = (builder.lshr(place, _words(FRACTION_BITS)) for place in (u, v))
        at = builder.add(builder.mul(line, _everywhere(builder, arguments[4])), column)
        low, high = (
            _mix(builder, *_pairs(builder, start, at), u)
            for start in (square, builder.gep(square, [arguments[4]]))
        )
        _store(builder, _mix(builder, low, high, v), row, arguments[1])

    way = types.UniTuple(types.intp, 4)
    return types.void(pixels, types.intp, types.intp, texels, types.intp, way), generate


def _words(value: int) -> Any:
    return _WORDS([value] * BLOCK)


def _everywhere(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_WORDS(None), builder.trunc(value, _I32), _I32(0))
    return builder.shuffle_vector(first, _WORDS(None), _WORDS(None))


def _pairs(builder: Any, texels: Any, at: Any) -> tuple[Any, Any]:
    """The texel at each index, and the one after it. One load reads both."""
    i64 = ir.IntType(64)
    pairs = ir.VectorType(i64, BLOCK)(None)
    for lane in map(_I32, range(BLOCK)):
        index = builder.zext(builder.extract_element(at, lane), i64)
        place = builder.bitcast(builder.gep(texels, [index]), i64.as_pointer())
        pairs = builder.insert_element(pairs, builder.load(place, align=4), lane)
    both = builder.bitcast(pairs, ir.VectorType(_I32, 2 * BLOCK))
    left, right = (
        builder.shuffle_vector(both, both, _WORDS(list(range(i, 2 * BLOCK, 2)))) for i in (0, 1)
    )
    return left, right


def _mix(builder: Any, a: Any, b: Any, place: Any) -> Any:
    """Blend by the fraction of a fixed-point place, to the same bits as `pixels.mix`."""

    def channels(words: Any) -> Any:
        return builder.bitcast(words, _CHANNELS)

    share = builder.and_(builder.lshr(place, _words(FRACTION_BITS - 8)), _words(255))
    of_b = channels(builder.or_(share, builder.shl(share, _words(16))))
    of_a, halves = builder.sub(channels(_words(0x01000100)), of_b), []
    for shift in (0, 8):
        one, other = (
            channels(builder.and_(builder.lshr(words, _words(shift)), _words(0x00FF00FF)))
            for words in (a, b)
        )
        total = builder.add(builder.mul(one, of_a), builder.mul(other, of_b))
        total = builder.bitcast(builder.add(total, channels(_words(0x00800080))), _WORDS)
        levels = builder.and_(builder.lshr(total, _words(8)), _words(0x00FF00FF))
        halves.append(builder.shl(levels, _words(shift)))
    return builder.or_(*halves)


def _store(builder: Any, colours: Any, row: Any, first: Any) -> None:
    builder.store(colours, builder.bitcast(builder.gep(row, [first]), _WORDS.as_pointer()), align=4)
