"""What `--help` shows of each command."""

import re
import shlex

import pytest

from popstat.cli.arguments import parse
from popstat.cli.commands import COMMANDS
from popstat.cli.option_help import OPTIONS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_come_before_the_options_and_parse(command, capsys):
    with pytest.raises(SystemExit):
        parse([command, "--help"])
    before_options = capsys.readouterr().out.partition("\n  --")[0]
    examples = re.findall(r"^  popstat (.*)", before_options, re.MULTILINE)
    assert examples and {parse(shlex.split(example))[0] for example in examples} == {command}


def test_every_options_text_is_shown_by_some_command():
    used = {
        key
        for name, command in COMMANDS.items()
        for option in " ".join(command.groups.values()).split()
        for key in (option, f"{name} {option}")
    }
    assert set(OPTIONS) <= used


def test_a_mistake_points_to_the_commands_help(capsys):
    with pytest.raises(SystemExit):
        parse(["fit", "data.csv", "--seconds", "long"])
    assert capsys.readouterr().err.endswith("'long'; see `popstat fit --help`\n")
