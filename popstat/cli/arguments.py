"""The command line's grammar. An option that is not typed is not passed on, so defaults live in the library."""

import argparse
import sys
import textwrap
from typing import Any, NoReturn

from popstat.cli.commands import COMMANDS, INTRODUCTION, CommandHelp
from popstat.cli.option_help import OPTIONS
from popstat.version import __version__

_WIDTH = 78  # of a description, which argparse prints as it is


def say(message: str) -> None:
    """One line on stderr."""
    from evolve.errors import printable  # only now, so that help is instant

    print(f"popstat: {printable(message, keep='')}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line, as popstat reports any other."""

    def error(self, message: str) -> NoReturn:
        say(f"{message}; see `{self.prog} --help`")
        self.exit(2)


def parse(words: list[str] | None) -> tuple[str, list[str], dict[str, Any]]:
    """The command, its arguments and its options."""
    parser = _Parser(prog="popstat", description=INTRODUCTION)
    parser.add_argument("--version", action="version", version=__version__, default=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", title="commands")
    for name, command in COMMANDS.items():
        _add_command(commands, name, command)
    given = vars(parser.parse_args(words))
    for name in "figures", "guide":
        if given.pop(f"no_{name}", False):
            given[name] = False
    arguments = given.pop("arguments", [])
    return given.pop("command"), [arguments] if isinstance(arguments, str) else arguments, given


def _add_command(commands: Any, name: str, command: CommandHelp) -> None:
    examples = [f"  popstat {name} {example}".rstrip() for example in command.examples]
    parser = commands.add_parser(
        name,
        prog=f"popstat {name}",
        help=command.purpose,
        usage=f"popstat {name} {_argument_usage(command)} [options]",
        description="\n".join([textwrap.fill(command.description, _WIDTH), "", "examples:", *examples]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
    parser.add_argument_group("arguments").add_argument(
        "arguments", metavar=command.placeholder, nargs=command.how_many, help=command.arguments
    )
    for heading, options in command.groups.items():
        group = parser.add_argument_group(heading)
        for option in options.split():
            kind, placeholder, text = OPTIONS.get(f"{name} {option}", OPTIONS[option])
            how: Any = {"action": "append"} if kind is list else {"type": kind}
            how = {"action": "store_true"} if kind is bool else how | {"metavar": placeholder}
            group.add_argument(f"--{option}", help=text, **how)


def _argument_usage(command: CommandHelp) -> str:
    if isinstance(command.how_many, int):
        return " ".join([command.placeholder] * command.how_many)
    return {"?": "[{}]", "*": "[{} ...]", "+": "{} ..."}[command.how_many].format(command.placeholder)
