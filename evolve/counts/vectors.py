"""Two steps in vector registers. numba vectorises only long loops that never end early.

With plain loops in their place, a search on 10,000 programs takes about a fifth longer.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

# In 64-bit words. LLVM splits them into whatever the processor has.
VECTOR = 8  # added at once
LANES = 16  # tested at once

# numba's annotations count the typing context as an argument, which callers do not give.
_intrinsic: Any = intrinsic
trailing_zeros: Any = numbers.trailing_zeros


@_intrinsic
def sum_rows(_: Any, sums: Any, table: Any, rows: Any, start: Any) -> Any:
    """`sums[start:][:VECTOR] = table[rows, start:][:, :VECTOR].sum(axis=0)`, on contiguous arrays of words."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, table, rows = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:3], arguments[:3], strict=True)
        )
        start = arguments[3]
        vector = ir.VectorType(ir.IntType(64), VECTOR)

        def vector_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), start.type)
            offset = builder.add(builder.mul(row, builder.extract_value(table.shape, 1)), start)
            addend = builder.load(vector_at(table, offset), align=8)
            builder.store(builder.add(builder.load(total), addend), total)
        builder.store(builder.load(total), vector_at(sums, start), align=8)

    return types.void(sums, table, rows, types.intp), generate


@_intrinsic
def disjoint_words(_: Any, table: Any, row: Any, start: Any, bits: Any) -> Any:
    """A bit for each of `table[row, start:][:LANES]`, set where that word shares none of `bits`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, arguments[0])
        row, start, bits = arguments[1:]
        offset = builder.add(builder.mul(row, builder.extract_value(table.shape, 1)), start)
        vector = ir.VectorType(ir.IntType(64), LANES)
        words = builder.load(builder.bitcast(builder.gep(table.data, [offset]), vector.as_pointer()), align=8)
        zeros = ir.Constant(vector, None)
        in_first_lane = builder.insert_element(zeros, bits, ir.Constant(ir.IntType(32), 0))
        in_all = builder.shuffle_vector(
            in_first_lane, zeros, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        )
        is_disjoint = builder.icmp_unsigned("==", builder.and_(words, in_all), zeros)
        return builder.zext(builder.bitcast(is_disjoint, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(table, types.intp, types.intp, types.uint64), generate
