"""Read and write several bytes at once inside a kernel. Bounds are checked only where numba checks them.

These are plain LLVM operations, which it lowers to the vector instructions of the processor at hand.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BLOCK = ir.VectorType(_BYTE, 16)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any) -> Any:
    """Point at `array[index]` as a value of the type `kind`."""
    view = context.make_array(array_type)(context, builder, array)
    last = builder.add(index, _WORD(context.get_abi_sizeof(kind) - 1))
    for byte in (index, last) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, byte, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), kind.as_pointer())


def _broadcast(byte: int, block: Any = _BLOCK) -> Any:
    return ir.Constant(block, [byte] * block.count)


def _load(typing: Any, data: Any, index: Any) -> Any:
    """Read the eight bytes from `data[index]` as one number, the first of them lowest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, data, values[0], values[1], _WORD), align=1)

    return types.uint64(data, types.int64), emit


def _store(typing: Any, data: Any, index: Any, word: Any) -> Any:
    """Write a number as the eight bytes from `data[index]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, data, values[0], values[1], _WORD), align=1)

    return types.void(data, types.int64, types.uint64), emit


def _prefetch(typing: Any, table: Any, index: Any) -> Any:
    """Start to fetch `table[index]` from memory, so that a later read need not wait."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(table)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), _BYTE.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(table, types.uint64), emit


def _classifier(size: int) -> Any:
    """Make the function that gives three bit masks of `size` bytes from `data[index]`.

    They mark ASCII letters and digits; bytes that start something longer, which are `\\`, `&`, `<` and all
    above ASCII; and digits.
    """
    kind = ir.VectorType(_BYTE, size)

    def classify(typing: Any, data: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            block = builder.load(_address(context, builder, data, values[0], values[1], kind), align=1)

            def among(vector: Any, first: str, count: int) -> Any:
                shifted = builder.sub(vector, _broadcast(ord(first), kind))
                return builder.icmp_unsigned("<", shifted, _broadcast(count, kind))

            digits = among(block, "0", 10)
            plain = builder.or_(among(builder.or_(block, _broadcast(32, kind)), "a", 26), digits)
            special = builder.icmp_signed("<", block, _broadcast(0, kind))
            for character in "\\&<":
                special = builder.or_(special, among(block, character, 1))
            sets = (builder.bitcast(bits, ir.IntType(size)) for bits in (plain, special, digits))
            return context.make_tuple(
                builder, signature.return_type, [builder.zext(bits, _WORD) for bits in sets]
            )

        return types.UniTuple(types.int64, 3)(data, types.int64), emit

    return intrinsic(classify)


def _shuffle_lower(typing: Any, data: Any, index: Any, orders: Any, place: Any, out: Any, filled: Any) -> Any:
    """Reorder 16 bytes in lower case: `out[filled + k] = data[index + orders[place + k]] | 32`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, order, target = (
            _address(context, builder, signature.args[k], values[k], values[k + 1], _BLOCK) for k in (0, 2, 4)
        )
        block, indices = (
            builder.or_(builder.load(source, align=1), _broadcast(32)),
            builder.load(order, align=1),
        )
        shuffled = _broadcast(0)
        for k in map(_INT, range(16)):
            byte = builder.extract_element(block, builder.extract_element(indices, k))
            shuffled = builder.insert_element(shuffled, byte, k)
        builder.store(shuffled, target, align=1)

    return types.void(data, types.int64, orders, types.int64, out, types.int64), emit


def _equal_bits(typing: Any, data: Any, index: Any, byte: Any) -> Any:
    """Set a bit for each of the 64 bytes from `data[index]` that equals `byte`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(_BYTE, 64)
        block = builder.load(_address(context, builder, data, values[0], values[1], wide), align=1)
        first = builder.insert_element(block, values[2], _INT(0))
        wanted = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, 64), None))
        return builder.bitcast(builder.icmp_unsigned("==", block, wanted), _WORD)

    return types.int64(data, types.int64, types.uint8), emit


def _count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _lowest_bit(typing: Any, bits: Any) -> Any:
    """Give the place of the lowest bit that is set, or 64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _reverse_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.bitreverse(values[0])


classify, classify_wide = _classifier(16), _classifier(64)
load, store, shuffle_lower = map(intrinsic, (_load, _store, _shuffle_lower))
equal_bits, count_bits, reverse_bits = map(intrinsic, (_equal_bits, _count_bits, _reverse_bits))
lowest_bit, prefetch = map(intrinsic, (_lowest_bit, _prefetch))
