"""Sloppy evaluation of written programs, for people to follow."""

from evolve.boap.sloppy import APPLY, COMBINATORS, Call, Combinator, Postfix, Value, reduce, steps
from evolve.boap.zigzag import CurriedTree, Zigzag, parse_tree
from evolve.errors import InputError
from evolve.programs.interpreter import FUNCTIONS, Interpreter
from evolve.programs.language import CONSTANT
from evolve.programs.parsing import parse
from evolve.programs.printing import lisp

MAX_SHOWN = 10_000  # nodes in a result, or characters in a line of a trace


def evaluate(program: "Zigzag | CurriedTree") -> str | None:
    """The program's result in Lisp syntax, or None if it has none. A text is in the thesis's notation."""
    result = reduce(_postfix(program))
    if result and result.size > MAX_SHOWN:
        raise InputError(f"the result has {result.size:,} nodes, past the limit of {MAX_SHOWN:,}")
    return _number(result) if result else None


def trace(program: "Zigzag | CurriedTree") -> list[str]:
    """The whole program, at the start and after each application. `+<42>` is a + that holds 42."""
    lines = []
    for done, pending in steps(_postfix(program)):
        shown: dict[int, str] = {}
        texts = [_show(value, shown) for value in done]
        for part in reversed(pending):
            if isinstance(part, str):
                texts[-2:] = [f"({texts[-2]} {texts[-1]})"]
            else:
                texts.append(_show(part, shown))
        lines.append(_cut(texts[0][1:-1] if pending else texts[0]))
    return [*lines, "a limit is reached: no result"] if pending else lines


def _postfix(program: "Zigzag | CurriedTree") -> Postfix:
    tree = program.tree if isinstance(program, Zigzag) else program
    pending = [parse_tree(program) if isinstance(program, str) else tree]
    backwards: Postfix = []
    while pending:
        node = pending.pop()
        if not isinstance(node, str):
            backwards.append(APPLY)
            pending += node
        elif node in COMBINATORS:
            backwards.append(Combinator(node))
        else:
            name = "%" if node == "/" else node
            backwards.append([Call(name, FUNCTIONS.get(name, 0))])
    return backwards[::-1]


def _show(value: Value, shown: dict[int, str]) -> str:
    """`shown` holds the values already met, since combinators copy them many times over."""
    if id(value) not in shown:
        if isinstance(value, Combinator):
            text = _holding(value.name, [_show(argument, shown) for argument in value.arguments])
        else:
            items = [
                _holding(call.label, list(map(_number, call.arguments))) if call.missing else _number(call)
                for call in value
            ]
            text = items[0] if len(items) == 1 else f"[{', '.join(items)}]"
        shown[id(value)] = _cut(text)
    return shown[id(value)]


def _holding(name: str, held: list[str]) -> str:
    return f"{name}<{', '.join(held)}>" if held else name


def _number(call: Call) -> str:
    """An expression, or its value if it has no variables."""
    if call.size > MAX_SHOWN:
        return "..."
    text = lisp((node.label, len(node.arguments)) for node in call.prefix())
    if not call.arguments:
        return text
    program = parse([text])
    if any(not symbol.arity and symbol != CONSTANT for symbol in program.language.symbols):
        return text
    return f"{Interpreter(program.language, {'unused': [0.0]})(program).item():.15g}"


def _cut(text: str) -> str:
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}..."
