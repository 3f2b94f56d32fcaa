"""Shortening a program with other programs' subtrees."""

import pytest

from evolve import parse
from evolve.problems import find_problem
from popstat.evidence.behaviour import Behaviour
from popstat.evidence.evaluator import translated
from popstat.evidence.shortening import shortened

LONG = "(if a1 (if (not a0) d2 d3) (or (and a0 d1) (and (not a0) d0)))"


@pytest.mark.parametrize(
    ("name", "program", "others", "expected"),
    [
        (
            "multiplexer",
            LONG,
            ["(not (if a0 d1 d0))", "(if a0 d3 d2)"],
            "(if a1 (if a0 d3 d2) (if a0 d1 d0))",
        ),
        ("multiplexer", LONG, ["(if a0 d0 d1)"], LONG),
        ("loan", "(and employed (and employed employed))", ["(< debt income)", "employed"], "employed"),
        # The program is always false, and `(- debt debt)` is always 0, but it is a number.
        (
            "loan",
            "(and (< debt debt) employed)",
            ["(< (- debt debt) income)"],
            "(and (< debt debt) employed)",
        ),
    ],
)
def test_a_subtree_gives_way_only_to_a_smaller_one_of_its_behaviour_and_type(name, program, others, expected):
    problem = find_problem(name)
    program, others = (translated(parse(texts), problem.language) for texts in ([program], others))
    assert shortened(program, [others], Behaviour.of(problem)).text(0) == expected
