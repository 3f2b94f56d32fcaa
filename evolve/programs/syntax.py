"""Kernels that cut UTF-8 text into nodes: Lisp in one, calls and infix in the other.

Both work as Dijkstra's shunting yard does. A function stays on the stack `waiting` until its last argument is
read, and then follows its arguments onto `nodes`. `scan` turns that postfix order into prefix order.

They are compiled because even the barest parser in plain Python adds over a tenth to a whole analysis, and
reading is the part that workers cannot share. benchmarks/reading.py measures this.
"""

import re

import numpy as np

from evolve.kernel import inline, kernel

MAX_PROGRAM_BYTES = 10_000_000
NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf|Inf|Infinity|nan|NaN)", re.ASCII)

FAULTS = (
    "",
    "it is empty",
    "a '(' is never closed",
    "a ')' closes nothing",
    "a '(' is not followed by a name",
    "{!r} follows the end of the program",
    "{!r} stands where an argument should",
    "an operator or comma is missing before {!r}",
    "an argument is missing at the end",
    "a ',' stands outside a function's brackets",
)
FINE, EMPTY, UNCLOSED, UNOPENED, NAMELESS, SURPLUS, MISPLACED, UNJOINED, CUT_SHORT, STRAY_COMMA = range(10)

# A row of a stack: where a name stands in the text, its arity, and how tightly it binds.
# Rows count from 1, and row 0 holds their number in its column HEIGHT.
START, END, ARITY, BINDING = range(4)
HEIGHT = ARITY
KEY = BINDING  # a distinct node has a hash of its name and arity instead
# The cursor: the latest token's START and END, where reading goes on, and where the program's text stops.
AT, LIMIT = 2, 3

_OPEN, _CLOSE, _COMMA, _SPACE, _PLUS, _MINUS, _STAR, _EQUALS, _POINT, _ZERO, _NINE = b"(), +-*=.09"
_NOT, _TILDE, _BAR, _AND, _SMALL_E, _LARGE_E = b"!~|&eE"
_BRACKET, _OR, _ALSO, _COMPARISON, _SUM, _PRODUCT, _PREFIX, _POWER = range(8)
_BINDINGS = np.zeros(256, np.int64)  # by an operator's first byte
for _binding, _operators in enumerate([b"|", b"&", b"<>=!", b"+-", b"*/%", b"~", b"^"], _OR):
    _BINDINGS[list(_operators)] = _binding


@kernel
def scan(
    text: np.ndarray, offsets: np.ndarray, is_lisp: np.ndarray, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Programs' sizes, each node's index among the distinct nodes, the rows of those, and a fault.

    Each program ends in a space. After a fault, the sizes stop short and the one row is the culprit.
    """
    nodes, waiting = np.zeros((room + 1, 4), np.int64), np.zeros((room + 1, 4), np.int64)
    firsts, places = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)
    sizes, codes = np.zeros(len(is_lisp), np.int64), np.empty(len(text), np.int32)
    distinct = np.empty((len(text) + 1, 4), np.int64)
    slots = np.zeros(2 * len(text), np.int32)  # a hash table of the rows of `distinct`
    cursor = np.zeros(4, np.int64)
    total = distinct[0, HEIGHT] = 0
    for program in range(len(sizes)):
        cursor[AT], cursor[LIMIT] = offsets[program], offsets[program + 1]
        nodes[0, HEIGHT] = 0
        if _skip_space(text, cursor[AT], cursor[LIMIT]) == cursor[LIMIT]:
            fault = EMPTY
        elif is_lisp[program]:
            fault = _read_lisp(text, cursor, waiting, nodes)
        else:
            fault = _read_infix(text, cursor, waiting, nodes)
        if fault:
            nodes[0, START], nodes[0, END] = cursor[START], cursor[END]
            return sizes[:program], codes, nodes[:1], fault
        _place_in_prefix_order(nodes, firsts, places)
        sizes[program] = nodes[0, HEIGHT]
        for node in range(1, sizes[program] + 1):
            codes[total + places[node]] = _distinct_row(text, nodes, node, distinct, slots) - 1
        total += sizes[program]
    return sizes, codes[:total], distinct[1 : distinct[0, HEIGHT] + 1], FINE


@inline
def _place_in_prefix_order(nodes: np.ndarray, firsts: np.ndarray, places: np.ndarray) -> None:
    """In postfix order a subtree is the rows from `firsts[node]` to `node`, with its last argument last."""
    root = nodes[0, HEIGHT]
    for node in range(1, root + 1):
        first = node
        for _ in range(nodes[node, ARITY]):
            first = firsts[first - 1]
        firsts[node] = first
    places[root] = 0
    for node in range(root, 0, -1):
        argument = node - 1
        for _ in range(nodes[node, ARITY]):
            in_earlier_arguments = firsts[argument] - firsts[node]
            places[argument] = places[node] + 1 + in_earlier_arguments
            argument = firsts[argument] - 1


@inline
def _distinct_row(
    text: np.ndarray, nodes: np.ndarray, node: int, distinct: np.ndarray, slots: np.ndarray
) -> int:
    """The row of `distinct` with this node's name and arity, which is added if it is new."""
    key = (nodes[node, ARITY] + 1) * 0x1E3779B97F4A7C15
    for at in range(nodes[node, START], nodes[node, END]):
        key = (key ^ (key >> 29) ^ text[at]) * 0x3F58476D1CE4E5B9
    slot = (key >> 32 & 0xFFFFFFFF) * len(slots) >> 32
    while slots[slot] and distinct[slots[slot], KEY] != key:
        slot = (slot + 1) % len(slots)
    if not slots[slot]:
        _push(distinct, nodes[node, START], nodes[node, END], nodes[node, ARITY], key)
        slots[slot] = distinct[0, HEIGHT]
    return slots[slot]


@inline
def _read_lisp(text: np.ndarray, cursor: np.ndarray, waiting: np.ndarray, nodes: np.ndarray) -> int:
    while _next_word(text, cursor):
        byte, depth = text[cursor[START]], waiting[0, HEIGHT]
        if byte == _CLOSE:
            if not depth:
                return UNOPENED
            _finish(waiting, nodes)
            continue
        if depth:
            waiting[depth, ARITY] += 1
        elif nodes[0, HEIGHT]:
            return SURPLUS
        is_operator = _BINDINGS[byte] and cursor[END] == cursor[START] + 1
        if byte == _OPEN:
            if not _next_word(text, cursor):
                return UNCLOSED
            if text[cursor[START]] in (_OPEN, _CLOSE):
                return NAMELESS
            _push(waiting, cursor[START], cursor[END], 0, _BRACKET)
        elif is_operator or text[cursor[END] - 1] == _COMMA:
            return MISPLACED  # infix or call syntax, which would pass as names
        else:
            _push(nodes, cursor[START], cursor[END], 0, _BRACKET)
    return UNCLOSED if waiting[0, HEIGHT] else FINE


@inline
def _read_infix(text: np.ndarray, cursor: np.ndarray, waiting: np.ndarray, nodes: np.ndarray) -> int:
    """An operand, any closing brackets, and then a comma or an operator; and so on to the end."""
    fault = FINE
    while not fault:
        fault = _read_operand(text, cursor, waiting, nodes)
        if fault:
            break
        while _take(text, cursor, _CLOSE):
            _finish_operators(waiting, nodes, _OR)
            if not waiting[0, HEIGHT]:
                return UNOPENED
            if waiting[waiting[0, HEIGHT], ARITY]:
                _finish(waiting, nodes)
            else:
                waiting[0, HEIGHT] -= 1  # these brackets only grouped
        if _take(text, cursor, _COMMA):
            fault = _start_next_argument(waiting, nodes)
        elif _next_token(text, cursor, False):
            fault = _start_right_operand(text, cursor, waiting, nodes)
        else:
            _finish_operators(waiting, nodes, _OR)
            return UNCLOSED if waiting[0, HEIGHT] else FINE
    return fault


@inline
def _read_operand(text: np.ndarray, cursor: np.ndarray, waiting: np.ndarray, nodes: np.ndarray) -> int:
    """Any opening brackets, prefixes and starts of calls, and then one terminal."""
    while _next_token(text, cursor, True):
        start, end = cursor[START], cursor[END]
        byte = text[start]
        is_number = _is_numeral(byte) or (
            _BINDINGS[byte] and end > start + 1 and _is_numeral(text[start + 1])
        )
        if byte == _OPEN:
            _push(waiting, start, end, 0, _BRACKET)
        elif byte in (_CLOSE, _COMMA):
            return MISPLACED
        elif end == start + 1 and byte in (_MINUS, _NOT, _TILDE):
            _push(waiting, start, end, 1, _PREFIX)
        elif not is_number and _take(text, cursor, _OPEN):
            if _take(text, cursor, _CLOSE):  # go() is the terminal go
                _push(nodes, start, end, 0, _BRACKET)
                return FINE
            _push(waiting, start, end, 1, _BRACKET)
        elif _BINDINGS[byte] and not is_number:
            return MISPLACED
        else:
            _push(nodes, start, end, 0, _BRACKET)
            return FINE
    return CUT_SHORT


@inline
def _start_next_argument(waiting: np.ndarray, nodes: np.ndarray) -> int:
    _finish_operators(waiting, nodes, _OR)
    top = waiting[0, HEIGHT]
    if top and not waiting[top, ARITY] and waiting[top - 1, BINDING] == _PREFIX:
        top = waiting[0, HEIGHT] = top - 1  # -(a, b) turns out to be a call
        waiting[top, BINDING] = _BRACKET
    if not top or not waiting[top, ARITY]:
        return STRAY_COMMA
    waiting[top, ARITY] += 1
    return FINE


@inline
def _start_right_operand(text: np.ndarray, cursor: np.ndarray, waiting: np.ndarray, nodes: np.ndarray) -> int:
    """The latest token must be an operator of two arguments."""
    start, end = cursor[START], cursor[END]
    byte, is_single = text[start], end == start + 1
    binding = _POWER if byte == _STAR and not is_single else _BINDINGS[byte]
    if not binding:
        return UNJOINED
    if is_single and byte in (_TILDE, _NOT, _EQUALS):
        return MISPLACED
    groups_from_right = binding == _POWER
    _finish_operators(waiting, nodes, binding + groups_from_right)
    _push(waiting, start, end, 2, binding)
    return FINE


@inline
def _push(stack: np.ndarray, start: int, end: int, arity: int, binding: int) -> None:
    top = stack[0, HEIGHT] = stack[0, HEIGHT] + 1
    stack[top, START], stack[top, END] = start, end
    stack[top, ARITY], stack[top, BINDING] = arity, binding


@inline
def _finish(waiting: np.ndarray, nodes: np.ndarray) -> None:
    """The innermost waiting function has all its arguments."""
    top = waiting[0, HEIGHT]
    _push(nodes, waiting[top, START], waiting[top, END], waiting[top, ARITY], waiting[top, BINDING])
    waiting[0, HEIGHT] = top - 1


@inline
def _finish_operators(waiting: np.ndarray, nodes: np.ndarray, binding: int) -> None:
    """Those inside the innermost brackets that bind at least so tightly."""
    while waiting[waiting[0, HEIGHT], BINDING] >= binding:
        _finish(waiting, nodes)


@inline
def _take(text: np.ndarray, cursor: np.ndarray, byte: int) -> bool:
    """Pass over that byte, if it comes next."""
    at = _skip_space(text, cursor[AT], cursor[LIMIT])
    is_next = at < cursor[LIMIT] and text[at] == byte
    cursor[AT] = at + is_next
    return is_next


@inline
def _next_word(text: np.ndarray, cursor: np.ndarray) -> bool:
    """Move to Lisp's next token, if there is one: a bracket, or all up to a bracket or space."""
    start = _skip_space(text, cursor[AT], cursor[LIMIT])
    if start == cursor[LIMIT]:
        return False
    end = start + 1
    while not _ends_word(text[start]) and not _ends_word(text[end]):
        end += 1
    cursor[START] = start
    cursor[END] = cursor[AT] = end
    return True


@inline
def _next_token(text: np.ndarray, cursor: np.ndarray, wants_operand: bool) -> bool:
    """Move to infix's next token, if there is one. A sign joins its number, but -2^x is -(2^x)."""
    start = _skip_space(text, cursor[AT], cursor[LIMIT])
    if start == cursor[LIMIT]:
        return False
    byte, second = text[start], text[start + 1]
    is_signed = wants_operand and _BINDINGS[byte] == _SUM and _is_numeral(second)
    end = start + 1
    if _BINDINGS[byte] and not is_signed:
        is_doubled = second == byte and byte in (_STAR, _BAR, _AND)
        end += is_doubled or (second == _EQUALS and _BINDINGS[byte] == _COMPARISON)
    elif byte not in (_OPEN, _CLOSE, _COMMA):
        end = _name_end(text, end, is_signed or _is_numeral(byte))
        if byte == _MINUS and _power_follows(text, end, cursor[LIMIT]):
            end = start + 1
    cursor[START] = start
    cursor[END] = cursor[AT] = end
    return True


@inline
def _name_end(text: np.ndarray, at: int, is_number: bool) -> int:
    while not _ends_word(text[at]) and text[at] != _COMMA:
        binding = _BINDINGS[text[at]]
        if binding and not (is_number and binding == _SUM and text[at - 1] in (_SMALL_E, _LARGE_E)):
            break
        at += 1
    return at


@inline
def _power_follows(text: np.ndarray, at: int, limit: int) -> bool:
    at = _skip_space(text, at, limit)
    return at < limit and (_BINDINGS[text[at]] == _POWER or text[at] == _STAR == text[at + 1])


@inline
def _skip_space(text: np.ndarray, at: int, limit: int) -> int:
    while at < limit and text[at] <= _SPACE:
        at += 1
    return at


@inline
def _ends_word(byte: int) -> bool:
    return byte <= _SPACE or byte in (_OPEN, _CLOSE)


@inline
def _is_numeral(byte: int) -> bool:
    return _ZERO <= byte <= _NINE or byte == _POINT
