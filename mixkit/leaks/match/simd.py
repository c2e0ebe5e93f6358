"""Reading and writing several bytes at once inside a kernel. Nothing here checks bounds.

These are plain LLVM operations, which it lowers to the vector instructions of the processor at hand.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BLOCK = ir.VectorType(_BYTE, 16)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, of: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), of.as_pointer())


def _every(byte: int) -> Any:
    return ir.Constant(_BLOCK, [byte] * 16)


def _load(typing: Any, data: Any, index: Any) -> Any:
    """The eight bytes from `data[index]` as one number, the first of them lowest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, data, values[0], values[1], _WORD), align=1)

    return types.uint64(data, types.int64), emit


def _store(typing: Any, data: Any, index: Any, word: Any) -> Any:
    """The opposite of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, data, values[0], values[1], _WORD), align=1)

    return types.void(data, types.int64, types.uint64), emit


def _classify(typing: Any, data: Any, index: Any) -> Any:
    """Two sets of bits over the 16 bytes from `data[index]`: ASCII letters and digits; and bytes that
    start something longer, which are `\\`, `&`, `<` and all above ASCII."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = builder.load(_address(context, builder, data, values[0], values[1], _BLOCK), align=1)

        def among(vector: Any, first: str, count: int) -> Any:
            return builder.icmp_unsigned("<", builder.sub(vector, _every(ord(first))), _every(count))

        plain = builder.or_(among(builder.or_(block, _every(32)), "a", 26), among(block, "0", 10))
        special = builder.icmp_signed("<", block, _every(0))
        for character in "\\&<":
            special = builder.or_(special, among(block, character, 1))
        sets = [builder.zext(builder.bitcast(bits, ir.IntType(16)), _WORD) for bits in (plain, special)]
        return context.make_tuple(builder, signature.return_type, sets)

    return types.UniTuple(types.int64, 2)(data, types.int64), emit


def _pick(typing: Any, data: Any, index: Any, orders: Any, place: Any, out: Any, filled: Any) -> Any:
    """For k below 16, `out[filled + k] = data[index + orders[place + k]] | 32`, which is lower case."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, order, target = (
            _address(context, builder, signature.args[k], values[k], values[k + 1], _BLOCK) for k in (0, 2, 4)
        )
        block, lanes = builder.or_(builder.load(source, align=1), _every(32)), builder.load(order, align=1)
        picked = _every(0)
        for lane in map(_INT, range(16)):
            byte = builder.extract_element(block, builder.extract_element(lanes, lane))
            picked = builder.insert_element(picked, byte, lane)
        builder.store(picked, target, align=1)

    return types.void(data, types.int64, orders, types.int64, out, types.int64), emit


def _equal_bits(typing: Any, data: Any, index: Any, byte: Any) -> Any:
    """A bit for each of the 64 bytes from `data[index]` that equals `byte`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(_BYTE, 64)
        block = builder.load(_address(context, builder, data, values[0], values[1], wide), align=1)
        first = builder.insert_element(block, values[2], _INT(0))
        wanted = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, 64), None))
        return builder.bitcast(builder.icmp_unsigned("==", block, wanted), _WORD)

    return types.int64(data, types.int64, types.uint8), emit


def _count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _reverse_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.bitreverse(values[0])


load, store, classify, pick = map(intrinsic, (_load, _store, _classify, _pick))
equal_bits, count_bits, reverse_bits = map(intrinsic, (_equal_bits, _count_bits, _reverse_bits))
