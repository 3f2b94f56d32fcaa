"""Each notebook runs at the reader's sizes, does what its text says, and gives the outputs that are stored.

A function named `claims_N` checks the text of notebook N, in the order of that text. It runs in the notebook's
kernel after the last cell, and its parameters are the notebook's variables.
"""

import inspect
import json
import re
from copy import deepcopy

import pytest

nbformat = pytest.importorskip("nbformat")
store = pytest.importorskip("notebooks.store")

MOST_BYTES = 250_000
each_notebook = pytest.mark.parametrize("path", store.NOTEBOOKS, ids=lambda path: path.stem)


def claims_1(study, shown):
    near = ["parent", "sibling"]
    counts = study.relations.query("run == 0").pivot(index="generation", columns="relation", values="count")
    first, later = counts.loc[0], counts.loc[shown[1:]]
    assert first[near].sum() > first.sum() / 2
    assert (later.sum(axis=1) > first.sum()).all()
    assert (later.other > first.other).all()
    assert study.networks.edges.min() > 0, "the explorer has an empty network"

    totals = study.relations.groupby("relation")[["count", "possible"]].sum()
    shares = totals["count"] / totals.possible
    assert shares[near].min() > 1.5 * shares.drop(near).max()
    assert study.consensus.query("share >= 0.5").relation.isin(near).mean() > 0.5

    errors = study.generations.groupby("generation").best_error
    assert errors.mean().iloc[-1] < errors.mean().iloc[0]
    assert errors.min().min() > 0.1
    assert (first[near] > 0).all()


def claims_2(study, edge, nothing):
    near = ["parent", "sibling"]
    assert study.consensus.query("share >= 0.5").relation.isin(near).mean() > 0.5
    edges = study.excess.query("measure == 'edges'").set_index("relation")
    shuffled = 1 - edges.excess / edges["mean"]
    assert shuffled["sibling"] >= 1
    assert shuffled["parent"] > 1 / 3
    assert edges.exceeds[["parent", "grandparent"]].all()
    assert "absent" in edge.table[["source", "target"]].iloc[0].tolist()
    assert edge.table.bits.iloc[0] == edge.table.bits.max()

    assert study.verdicts.query("verdict == 'real'").relation.tolist() == ["uncle"]
    assert nothing.networks.edges.mean() >= 24
    assert set(nothing.verdicts.verdict) == {"not detected"}


def claims_3(study, real, shares):
    assert all(f"\n{number}. " in study.summary() for number in (1, 2, 3, 4))
    assert study.traced_run is not None, "the parents were not recorded"
    assert set(real.evidence) <= {"experiment", "prediction"}
    assert "(mul x x)" in real.block.tolist()
    assert not {"(cos (mul x y))", "(cos (mul y x))"} & set(real.block)

    square, cosine = shares["x²"], shares["cos(xy)"]
    assert square.iloc[-1] > max(0.25, 3 * square.iloc[0])
    assert cosine.max() < 0.1
    assert study.networks.query("run == 0").edges.min() > 0, "the explorer has an empty network"


def claims_4(study, chances, changes, curves, errors, small, large):
    assert study.profile.context == ("uncle",)
    assert (chances.max(axis=1) - chances.min(axis=1)).max() > 0.15
    ofgp, boap = ({change.setting: change.value for change in changes[name]} for name in ("ofgp", "boap"))
    assert ofgp["context"][0] == "uncle"
    assert max(boap["relevance"], key=boap["relevance"].get) == "uncle"
    assert ofgp["first_generation"] == boap["first_generation"] == "drawn from the network"

    alone, guided = errors["without the guide"], errors["with the guide"]
    for name in "ofgp", "boap":
        assert alone[name] > alone[f"{name}+frequencies (supplied)"] > alone[f"{name}+profile (supplied)"]
    start = curves.query("algorithm == 'boap+profile' and evaluations <= 300").groupby("run").best_error.min()
    gain = alone["boap"] - alone["boap+profile (supplied)"]
    assert alone["boap"] - start.median() > gain / 2
    weaker, stronger = "boap+profile (supplied)", "ofgp+profile (supplied)"
    assert alone[weaker] > alone[stronger]
    assert guided[weaker] < alone[weaker]
    assert guided[stronger] > alone[stronger]

    classes = {name: sorted(found.members) for name, found in small.profile.prior.classes.items()}
    assert classes == {"<a>": ["a0", "a1"], "<d>": ["d0", "d1", "d2", "d3"]}
    solved = large.standings.set_index("algorithm").success_rate
    assert solved["boap"] == 0
    assert solved["boap+profile (supplied)"] > max(0.5, solved["boap+frequencies (supplied)"])


def claims_5(genome, trace, shuffles, evaluate, history, model, learned, variable, tree):
    assert genome.tree == (("+", (("*", "x"), "x")), "1")
    *steps, last = trace(genome)
    assert any("*<x>" in step for step in steps)
    assert last == "(+ (* x x) 1)"
    for shuffled in shuffles:
        assert sorted(evaluate(shuffled).replace("(", "").replace(")", "").split()) == sorted(genome.leaves)

    assert history[0][1] > 0.1 and history[-1][1] < 1e-9
    assert {"symbol 4", "flag 4", "exists 4"} <= set(model.graph)
    questions = [node for node in tree if tree.out_degree(node)]
    assert len(questions) == learned[learned.target == variable].splits.sum() > 0
    for node in questions:
        assert [answer for _, _, answer in tree.out_edges(node, data="label")] == ["yes", "no"]


def claims_6(comparison, bits):
    assert comparison.standings.set_index("algorithm")["rank"].idxmin() == "gp"
    assert comparison.tests.differs.all()
    bits = bits.set_index("relative")
    assert bits.bits.idxmax() == "depth"
    assert bits.added_bits["depth"] > 0.01 > bits.added_bits.drop("depth").max()


def claims_as_code(path):
    claims = globals()[f"claims_{path.name.partition('-')[0]}"]
    return (
        f"{inspect.getsource(claims)}\n{claims.__name__}({', '.join(inspect.signature(claims).parameters)})"
    )


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def texts(notebook):
    """A picture counts by its description, since its pixels depend on the machine's fonts."""
    return "\n".join(output.get("text") or output.data["text/plain"] for output in outputs(notebook))


@each_notebook
def test_a_notebook_does_what_its_text_says_and_gives_its_stored_outputs(path):
    stored = nbformat.read(path, 4)
    fresh = deepcopy(stored)
    fresh.cells.append(nbformat.v4.new_code_cell(claims_as_code(path)))
    store.run(fresh)
    fresh.cells.pop()
    warnings = "".join(output.text for output in outputs(fresh) if output.get("name") == "stderr")
    assert "UserWarning" not in warnings
    assert "RuntimeWarning" not in warnings
    store.lighten(fresh)
    assert texts(stored) == texts(fresh), f"Store it again: python notebooks/store.py notebooks/{path.name}"


@each_notebook
def test_a_stored_notebook_is_light_and_can_be_read_without_running_it(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert path.stat().st_size <= MOST_BYTES
    assert {kind for output in outputs(notebook) for kind in output.get("data", {})} == {
        "text/plain",
        "image/png",
    }
    assert not re.search(r"/tmp/|/home/|site-packages| at 0x|\bseconds\b", texts(notebook))
    assert "execution" not in json.dumps([cell.metadata for cell in notebook.cells])
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            for link in re.findall(r"\]\(([^)#]+)", cell.source):
                assert (path.parent / link).exists()
