"""Parse and validate JSON without building objects, copying the strings of named fields on the way.

`out` is a row of equal lanes: one for each text field and id field, one for the joined ids, and one for the
dotted name of the current key. When a row ends, its text is gathered in lane 0, so the order of keys does
not matter. Strings move 32 bytes at a time, so the input and each lane need `PADDING` spare bytes. The input
ends in a zero byte, which JSON allows nowhere, so nothing else checks bounds.

`notes[0]` gathers a flag for each way in which the row is not strict JSON, and the rest of `notes` is a hash
table of its keys.

Helpers return the next position, or `_fault(position, code)`, which is negative.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from mixkit.corpus.batch import Bytes, Positions
from mixkit.corpus.formats.strict_json import STRICT_DEPTH, Loose
from mixkit.jit import inline, kernel

PADDING = 64
MAX_DEPTH = 200
LINES, VALUES, ARRAY = range(3)
DONE, SYNTAX, NOT_OBJECT, TOO_DEEP, DUPLICATE = range(5)
BEFORE, OPENED, AFTER_ROW, AFTER_COMMA, CLOSED = range(5)
"""Where the parser stands between two rows."""
PLACE, NUMBER, POSITION, ROWS = range(4)
"""The entries of `state`."""
ROW_START, ROW_STOP, ROW_NUMBER, TEXT_STOP, ID_STOP, ROW_FLAGS, STRING_START, STRING_STOP = range(8)
"""The rows of `found`, which has a column for each JSON row. The last two bound the inside of its last string
of the first text field as it is written, or are at its start."""
NAME_START, NAME_SIZE, NAME_LANE, NAME_UNIQUE, NAME_SEEN = range(5)
"""The columns of `names`. A lane of -1 matches a parent of a field. An empty last name takes the rest."""
NOTES = 1 + (1 << 10)

_NOT_FINITE, _SURROGATE, _OUT_OF_RANGE = map(int, (Loose.NOT_FINITE, Loose.SURROGATE, Loose.OUT_OF_RANGE))
_REPEATED_KEY, _RETURN, _DEEP = map(int, (Loose.REPEATED_KEY, Loose.RETURN, Loose.DEEP))
_NUMBER_AS_TEXT = int(Loose.NUMBER_AS_TEXT)
_LARGEST = np.frombuffer(b"%d%d" % (2**64 - 1, -(2**63)), np.uint8)
"""The two integers of 20 letters beyond which loaders fail."""
_MIXER = 0x2545F4914F6CDD1D
_CHUNK = 32
_ALL, _ODD = 0xFFFFFFFF, 0x2AAAAAAAA
_I64 = ir.IntType(64)
_QUOTE, _BACKSLASH, _NEWLINE, _COMMA, _COLON, _DOT, _U = b'"\\\n,:.u'
_MINUS, _ZERO, _NINE, _E = b"-09e"
_BRACE, _BRACKET, _END_BRACKET = b"{[]"
_TO_CLOSER = 2  # from "{" to "}", and from "[" to "]"

_ESCAPES = np.full(256, -1, np.int64)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int8)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def _literal_automaton() -> tuple[Bytes, Bytes]:
    """Build the moves by state (0 dead, 1 the start) and byte, and each state's meaning (1 value, 2 null)."""
    digits = "0123456789"
    moves = [
        ("", "-", "-"), ("", "0", "0"), ("-", "0", "0"), ("", digits[1:], "1"), ("-", digits[1:], "1"),
        ("1", digits, "1"), ("0", ".", "1."), ("1", ".", "1."), ("1.", digits, "1.1"), ("1.1", digits, "1.1"),
        ("0", "eE", "1e"), ("1", "eE", "1e"), ("1.1", "eE", "1e"), ("1e", "+-", "1e+"),
        ("1e", digits, "1e1"), ("1e+", digits, "1e1"), ("1e1", digits, "1e1"),
    ]  # fmt: skip
    words = ("true", "false", "Infinity", "-Infinity", "null", "NaN")
    moves += [(word[:i], word[i], word[: i + 1]) for word in words for i in range(len(word))]
    states = {name: i + 1 for i, name in enumerate(sorted({"", *(move[2] for move in moves)}))}
    table, meaning = np.zeros((len(states) + 1, 256), np.uint8), np.zeros(len(states) + 1, np.uint8)
    for state, symbols, target in moves:
        table[states[state], list(symbols.encode())] = states[target]
    meaning[[states[name] for name in ("0", "1", "1.1", "1e1", *words[:4])]] = 1
    meaning[[states[name] for name in words[4:]]] = 2
    return table, meaning


_MOVES, _MEANING = _literal_automaton()
_FRACTION = int(functools.reduce(lambda state, byte: _MOVES[state, byte], b"0.5", 1))


_KEPT_PLACES = np.array([sorted(range(8), key=lambda i: not bits >> i & 1) for bits in range(257)], np.uint8)
"""For each mask of eight bits, the places of its set bits, first. One spare row lets 16 be loaded."""


class _Vectors:
    """LLVM's portable vector operations on the arguments of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def at(self, data: Any, position: Any, size: int = _CHUNK) -> Any:
        pointer = ir.VectorType(ir.IntType(8), size).as_pointer()
        return self.builder.bitcast(self.builder.gep(data, [position]), pointer)

    def load(self, data: Any, position: Any, ahead: int = 0, size: int = _CHUNK) -> Any:
        return self.builder.load(self.at(data, self.builder.add(position, _I64(ahead)), size), align=1)

    def among(self, chunk: Any, wanted: bytes, test: str = "==") -> Any:
        each = (self.builder.icmp_unsigned(test, chunk, chunk.type([byte] * _CHUNK)) for byte in wanted)
        return functools.reduce(self.builder.or_, each)

    def bits(self, flags: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(flags, ir.IntType(_CHUNK)), _I64)

    def part(self, vector: Any, places: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(places))

    def permuted(self, vector: Any, places: Any) -> Any:
        """Reorder a vector. LLVM knows this pattern, and makes one instruction of it."""
        result = vector
        for i in map(_I64, range(vector.type.count)):
            value = self.builder.extract_element(vector, self.builder.extract_element(places, i))
            result = self.builder.insert_element(result, value, i)
        return result


@intrinsic  # type: ignore[untyped-decorator]
def _classify(typing: Any, data: Any, p: Any) -> Any:
    """Flag, of 32 bytes, the backslashes, the quotes and control bytes, and those before a common escape."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _Vectors(context, builder, signature, arguments)
        data, p = vectors.arguments
        chunk, following = vectors.load(data, p), vectors.load(data, p, ahead=1)
        enders = builder.or_(vectors.among(chunk, b'"'), vectors.among(chunk, b" ", "<"))
        flags = vectors.among(chunk, b"\\"), enders, vectors.among(following, b'ntr"\\/')
        return context.make_tuple(builder, signature.return_type, list(map(vectors.bits, flags)))

    return types.UniTuple(types.int64, 3)(data, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _unescape(typing: Any, data: Any, p: Any, out: Any, o: Any, kept: Any, places: Any) -> Any:
    """Copy the `kept` of 32 bytes, each backslash as what its escape means, and return where they end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _Vectors(context, builder, signature, arguments)
        data, p, out, o, kept, places = vectors.arguments
        chunk, following = vectors.load(data, p), vectors.load(data, p, ahead=1)
        meant = following
        for letter, byte in zip(b"ntr", b"\n\t\r", strict=True):
            meant = builder.select(
                vectors.among(following, bytes([letter])), chunk.type([byte] * _CHUNK), meant
            )
        chunk = builder.select(vectors.among(chunk, b"\\"), meant, chunk)
        for first in range(0, _CHUNK, 8):
            bits = builder.and_(builder.lshr(kept, _I64(first)), _I64(0xFF))
            order = vectors.load(places, builder.mul(bits, _I64(8)), size=16)
            packed = vectors.permuted(vectors.part(chunk, [first + i % 8 for i in range(16)]), order)
            builder.store(packed, vectors.at(out, o, 16), align=1)
            o = builder.add(o, builder.ctpop(bits))
        return o

    return types.int64(data, types.int64, out, types.int64, types.int64, places), generate


@intrinsic  # type: ignore[untyped-decorator]
def _word(typing: Any, data: Any, p: Any) -> Any:
    """Read eight bytes as one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _Vectors(context, builder, signature, arguments)
        data, p = vectors.arguments
        return builder.bitcast(vectors.load(data, p, size=8), _I64)

    return types.int64(data, types.int64), generate


@inline
def _fault(position: int, code: int) -> int:
    return -(position * 8 + code)


@inline
def _byte(data: Bytes, position: int) -> int:
    """Read one byte. An unsigned index spares the check for a negative one."""
    return np.int64(data[np.uint64(position)])  # type: ignore[return-value]


@inline
def _skip_space(data: Bytes, p: int, newlines: bool, notes: Positions) -> int:
    byte = _byte(data, p)
    while byte <= 32 and (byte == 32 or byte == 9 or byte == 13 or (newlines and byte == _NEWLINE)):
        if byte == 13 and not newlines:
            notes[0] |= _RETURN
        p += 1
        byte = _byte(data, p)
    return p


@inline
def _hex(data: Bytes, p: int) -> int:
    """Read the four digits at `p`, or a negative number."""
    code = 0
    for i in range(4):
        code = code << 4 | _HEX[data[np.uint64(p + i)]]
    return code


@inline
def _code_point(data: Bytes, p: int) -> tuple[int, int]:
    """Decode the `\\u` escape at `p`. Half a surrogate pair has no UTF-8 form, and becomes U+FFFD."""
    code = _hex(data, p + 2)
    if code >> 11 != 0x1B:
        return code, p + 6
    low = _hex(data, p + 8) if _byte(data, p + 6) == _BACKSLASH and _byte(data, p + 7) == _U else 0
    if code < 0xDC00 and low >> 10 == 0x37:
        return 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF), p + 12
    return 0xFFFD, p + 6


@inline
def _put_utf8(out: Bytes, o: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[np.uint64(o)] = (0xF0E0C000 >> 8 * more) & 0xFF | code >> 6 * more
    for i in range(more):
        out[np.uint64(o + more - i)] = 0x80 | (code >> 6 * i) & 0x3F
    return o + more + 1


@inline
def _common_run(data: Bytes, p: int, out: Bytes, o: int) -> tuple[int, int]:
    """Copy up to the string's end or its next rare escape, with no branch for the common escapes."""
    carried = 0
    while True:
        backslashes, enders, common = _classify(data, p)
        backslashes &= ~carried
        # In a run of backslashes, every second one starts an escape. The subtraction borrows along each run.
        starts = ((((backslashes << 1) | _ODD) - backslashes) ^ _ODD) & backslashes
        escaped = starts << 1 | carried
        stops = (enders & ~escaped) | (starts & ~common)
        before = (stops - 1) & ~stops & _ALL
        o = _unescape(data, p, out, o, before & ~escaped, _KEPT_PLACES)
        if stops:
            return p + trailing_zeros(stops), o
        p, carried = p + _CHUNK, escaped >> _CHUNK


@inline
def _string(data: Bytes, p: int, out: Bytes, o: int, notes: Positions) -> tuple[int, int]:
    """Copy the string whose first byte is at `p`, without its escapes. Also returns where the copy ends."""
    while True:
        p, o = _common_run(data, p, out, o)
        if _byte(data, p) != _BACKSLASH:
            return p + 1 if _byte(data, p) == _QUOTE else _fault(p, SYNTAX), o
        while _byte(data, p) == _BACKSLASH:
            code, after = _ESCAPES[data[np.uint64(p + 1)]], p + 2
            if _byte(data, p + 1) == _U:
                code, after = _code_point(data, p)
                if code == 0xFFFD and _hex(data, p + 2) != code:
                    notes[0] |= _SURROGATE
            if code < 0:
                return _fault(p, SYNTAX), o
            p, o = after, _put_utf8(out, o, code)


@inline
def _literal(data: Bytes, p: int, out: Bytes, o: int, notes: Positions) -> tuple[int, int]:
    """Copy a number or a truth value as it is written, and null or NaN as nothing."""
    state, start, end = 1, p, o
    while _MOVES[state, _byte(data, p)]:
        state = _MOVES[state, _byte(data, p)]
        out[np.uint64(end)] = _byte(data, p)
        p, end = p + 1, end + 1
    if _MEANING[state] and (state != _FRACTION or p - start > 300):
        notes[0] |= _number_flags(data, start, p)
    return p if _MEANING[state] else _fault(p, SYNTAX), end if _MEANING[state] == 1 else o


@inline
def _number_flags(data: Bytes, start: int, stop: int) -> int:
    """Flag a literal that is not finite, or that fits neither 64 bits nor a double."""
    first = start + (_byte(data, start) == _MINUS)
    if _byte(data, first) > _NINE:
        return _NOT_FINITE if _byte(data, first) < _BRACKET else 0  # only those two have capitals
    point = first
    while _ZERO <= _byte(data, point) <= _NINE:
        point += 1
    if point == stop:
        limit, i = 20 * (first - start), 0
        while stop - start == 20 and i < 19 and data[start + i] == _LARGEST[limit + i]:
            i += 1
        is_beyond = stop - start > 20 or (stop - start == 20 and data[start + i] > _LARGEST[limit + i])
        return _OUT_OF_RANGE if is_beyond else 0
    letter, exponent = point, 0
    while letter < stop and _byte(data, letter) | 32 != _E:
        letter += 1
    for i in range(letter + 1, stop):
        exponent = min(1 << 40, 10 * exponent + max(0, _byte(data, i) - _ZERO))
    digits = point - first + (-exponent if _byte(data, letter + 1) == _MINUS else exponent)
    return _OUT_OF_RANGE if digits + (_byte(data, first) > _ZERO + 1) > 309 else 0


@inline
def _scalar(data: Bytes, p: int, out: Bytes, o: int, notes: Positions, is_text: bool) -> tuple[int, int]:
    """Copy the string or the literal at `p`. Also returns where the copy ends."""
    if _byte(data, p) == _QUOTE:
        return _string(data, p + 1, out, o, notes)
    after, end = _literal(data, p, out, o, notes)
    if is_text and end > o:
        notes[0] |= _NUMBER_AS_TEXT
    return after, end


@inline
def _note_key(data: Bytes, start: int, stop: int, owner: int, notes: Positions) -> None:
    """Flag a key that the object at `owner` has had before. Each key has two places in the table."""
    key = owner * _MIXER
    while stop - start > 8:
        key, start = (key ^ key >> 29 ^ _word(data, start)) * _MIXER, start + 8
    key = (key ^ key >> 29 ^ _word(data, start) << 8 * (8 - (stop - start))) * _MIXER
    place = np.uint64(1 + (key >> 50 & NOTES - 3))
    if notes[place] == key or notes[place + np.uint64(1)] == key:
        notes[0] |= _REPEATED_KEY
    notes[place], notes[place + np.uint64(1)] = key, notes[place]


@inline
def _find_name(out: Bytes, start: int, stop: int, spelled: Bytes, names: Positions) -> int:
    for name in range(len(names)):
        if names[name, NAME_SIZE] == stop - start:
            i, shift = start, names[name, NAME_START] - start
            while i < stop and _byte(out, i) == _byte(spelled, i + shift):
                i += 1
            if i == stop:
                return name
    return -1


@inline
def _row(
    data: Bytes,
    p: int,
    newlines: bool,
    spelled: Bytes,
    names: Positions,
    out: Bytes,
    ends: Positions,
    stack: Positions,
    notes: Positions,
    text_alone: bool,
) -> int:
    """Parse the object at `p`. `stack` holds each open bracket's position, name and lane.

    Its last row gets the bounds of the text's string.
    """
    depth, lane, path, is_key = 0, -1, ends[-1], False
    rest = names[-1, NAME_LANE] if len(names) and not names[-1, NAME_SIZE] else -1
    while True:
        byte = _byte(data, p)
        if not is_key and byte | 32 == _BRACE:
            if depth == MAX_DEPTH:
                return _fault(p, TOO_DEEP)
            notes[0] |= _DEEP if depth >= STRICT_DEPTH else 0
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = p, path, lane
            depth, p = depth + 1, _skip_space(data, p + 1, newlines, notes)
            if _byte(data, p) != byte + _TO_CLOSER:
                is_key = byte == _BRACE
                continue
        else:
            into = rest if lane < 0 and byte == _QUOTE else lane
            start = ends[into] if into >= 0 and not is_key else path + 1
            if is_key and byte != _QUOTE:
                return _fault(p, SYNTAX)
            first = p
            p, stop = _scalar(data, p, out, start, notes, text_alone and lane == 0 and depth == 1)
            if p < 0:
                return p
            last, p = p, _skip_space(data, p, newlines, notes)
            if is_key:
                _note_key(data, first + 1, last, stack[depth - 1, 0], notes)
                out[path], path, is_key = _DOT, stop, False
                name = _find_name(out, ends[-1], stop, spelled, names)
                lane = names[name, NAME_LANE] if name >= 0 else -1
                twice = (
                    name >= 0 and names[name, NAME_UNIQUE] and names[name, NAME_SEEN] == stack[depth - 1, 0]
                )
                if twice or _byte(data, p) != _COLON:
                    return _fault(p, DUPLICATE if twice else SYNTAX)
                if name >= 0:
                    names[name, NAME_SEEN] = stack[depth - 1, 0]
                p = _skip_space(data, p + 1, newlines, notes)
                continue
            if lane == 0 and byte == _QUOTE:
                stack[MAX_DEPTH, 0], stack[MAX_DEPTH, 1] = first + 1, last - 1
            if into >= 0 and stop > start:
                out[stop], ends[into] = _NEWLINE, stop + 1
        while depth and _byte(data, p) == _byte(data, stack[depth - 1, 0]) + _TO_CLOSER:
            depth -= 1
            p = _skip_space(data, p + 1, newlines, notes) if depth else p + 1
        if not depth or _byte(data, p) != _COMMA:
            return _fault(p, SYNTAX) if depth else p
        path, lane = stack[depth - 1, 1], stack[depth - 1, 2]
        is_key = _byte(data, stack[depth - 1, 0]) == _BRACE
        p = _skip_space(data, p + 1, newlines, notes)


@inline
def _gather(out: Bytes, ends: Positions, text_lanes: int, width: int) -> None:
    """Move a row's text to lane 0, and its ids, as one line each, to the lane of ids."""
    for lane in range(1, len(ends) - 2):
        start, size = lane * width, ends[lane] - lane * width
        if lane < text_lanes:
            end = ends[0]
            for i in range(size):
                out[np.uint64(end + i)] = out[np.uint64(start + i)]
            ends[0] = end + size
        else:
            for i in range(size - 1):
                out[ends[-2] + i] = 32 if out[start + i] == _NEWLINE else out[start + i]
            ends[-2] += size or 1
            out[ends[-2] - 1] = _NEWLINE
        ends[lane] = start


@inline
def _between_rows(byte: int, layout: int, place: int) -> int:
    """Return the place that `byte` leads to, or -1. A row's opening brace leads to `AFTER_ROW`."""
    if layout != ARRAY:
        if byte == _NEWLINE:
            return BEFORE
        return AFTER_ROW if byte == _BRACE and (place == BEFORE or layout == VALUES) else -1
    if byte == _BRACE and place in (OPENED, AFTER_COMMA):
        return AFTER_ROW
    if byte == _END_BRACKET and place in (OPENED, AFTER_ROW):
        return CLOSED
    if byte == _COMMA and place == AFTER_ROW:
        return AFTER_COMMA
    return OPENED if byte == _BRACKET and place == BEFORE else -1


@kernel
def parse_rows(
    data: Bytes,
    layout: int,
    text_lanes: int,
    spelled: Bytes,
    names: Positions,
    out: Bytes,
    ends: Positions,
    stack: Positions,
    found: Positions,
    state: Positions,
    notes: Positions,
) -> tuple[int, int]:
    """Parse rows from `state[POSITION]` until `found` is full or something is wrong, as the final zero is.

    Returns a code and the position of the fault. `state` then stands after the last whole row.
    """
    p, rows, width = state[POSITION], 0, len(out) // len(ends)
    for lane in range(len(ends)):
        ends[lane] = lane * width
    for name in range(len(names)):
        names[name, NAME_SEEN] = -1
    while True:
        p = _skip_space(data, p, layout == ARRAY, notes)
        state[POSITION], state[ROWS] = p, rows
        if rows == found.shape[1]:
            return DONE, p
        byte = _byte(data, p)
        place = _between_rows(byte, layout, state[PLACE])
        if place < 0:
            return NOT_OBJECT if state[PLACE] != AFTER_ROW and state[PLACE] != CLOSED else SYNTAX, p
        stop, notes[0] = p + 1, 0
        stack[MAX_DEPTH, 0], stack[MAX_DEPTH, 1] = p, p
        if byte == _BRACE:
            stop = _row(data, p, layout != LINES, spelled, names, out, ends, stack, notes, text_lanes == 1)
        if stop < 0:
            return -stop % 8, -stop // 8
        if byte == _BRACE:
            _gather(out, ends, text_lanes, width)
            found[ROW_START, rows], found[ROW_STOP, rows], found[ROW_NUMBER, rows] = p, stop, state[NUMBER]
            found[TEXT_STOP, rows], found[ID_STOP, rows] = ends[0], ends[-2] - (len(ends) - 2) * width
            found[ROW_FLAGS, rows] = notes[0]
            found[STRING_START, rows], found[STRING_STOP, rows] = stack[MAX_DEPTH, 0], stack[MAX_DEPTH, 1]
            rows += 1
        state[NUMBER] += byte == (_NEWLINE if layout == LINES else _BRACE)
        state[PLACE], p = place, stop
