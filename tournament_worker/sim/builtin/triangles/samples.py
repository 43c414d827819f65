"""Four samples in each pixel, and the one vector operation that decides which face owns them."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from tournament_worker.base.arrays import Ints

SAMPLES = 4
RIGHT = (-0.125, 0.375, -0.375, 0.125)
DOWN = (-0.375, -0.125, 0.125, 0.375)
"""Each sample's offset from its pixel's centre. No two share a row or a column."""
BLOCK = 4
"""The pixels that `claim` handles at once."""
NOBODY = 0


class Samples(NamedTuple):
    nearness: NDArray[np.float32]
    """By row of pixels: 1 / depth of each sample."""
    owners: NDArray[np.uint32]
    spans: Ints
    """By row: the first column in use and the end, in whole blocks. The rest holds leftovers."""


def samples_for(height: int, width: int) -> Samples:
    shape = (height, -(-width // BLOCK) * BLOCK * SAMPLES)
    return Samples(
        _aligned(shape).view(np.float32), _aligned(shape), np.zeros((height, 2), np.int64)
    )


def _aligned(shape: tuple[int, int]) -> NDArray[np.uint32]:
    """Each block of this array is one cache line."""
    size = shape[0] * shape[1]
    spare = np.empty(size + 16, np.uint32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)


@intrinsic  # type: ignore[untyped-decorator]
def claim(
    _: Any, nearness: Any, owners: Any, at: Any, x: Any, planes: Any, owner: Any, nearest: Any
) -> Any:
    """Give `owner` those samples of a block that lie in its triangle and behind nothing nearer.

    The block starts at the flat index `at`, and its first pixel's centre is at (x, 0). `planes`
    holds a, b and c of four functions ax + by + c: the triangle's edges, then its nearness.
    Whatever is nearer than `nearest` is cut away.
    Left to itself, the compiler vectorises only long spans, and most are short.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes, i32 = BLOCK * SAMPLES, ir.IntType(32)
        floats = ir.VectorType(ir.FloatType(), lanes)

        def everywhere(value: Any) -> Any:
            empty = ir.VectorType(value.type, lanes)(None)
            first = builder.insert_element(empty, value, i32(0))
            return builder.shuffle_vector(first, empty, ir.VectorType(i32, lanes)(None))

        def block_of(array: int) -> Any:
            data = context.make_array(signature.args[array])(
                context, builder, arguments[array]
            ).data
            kind = ir.VectorType(context.get_data_type(signature.args[array].dtype), lanes)
            return builder.bitcast(builder.gep(data, [arguments[2]]), kind.as_pointer())

        across = floats([pixel + right for pixel in range(BLOCK) for right in RIGHT])
        xs, ys = builder.fadd(everywhere(arguments[3]), across), floats(list(DOWN * BLOCK))
        terms = [everywhere(builder.extract_value(arguments[4], i)) for i in range(12)]
        *edges, near = (
            builder.fadd(builder.fmul(a, xs), builder.fadd(builder.fmul(b, ys), c))
            for a, b, c in zip(terms[::3], terms[1::3], terms[2::3], strict=True)
        )
        won = builder.fcmp_ordered(">", near, builder.load(block_of(0), align=4))
        won = builder.and_(won, builder.fcmp_ordered("<", near, everywhere(arguments[6])))
        for edge in edges:
            won = builder.and_(won, builder.fcmp_ordered(">=", edge, floats(None)))
        for array, value in enumerate((near, everywhere(arguments[5]))):
            block = block_of(array)
            builder.store(builder.select(won, value, builder.load(block, align=4)), block, align=4)

    twelve = types.UniTuple(types.float32, 12)
    scalars = types.intp, types.float32, twelve, types.uint32, types.float32
    return types.void(nearness, owners, *scalars), generate
