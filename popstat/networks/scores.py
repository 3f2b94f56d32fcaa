"""Scores by name."""

from evolve.counts import Counts
from evolve.errors import check_choice, check_number
from popstat.networks.dirichlet import K2
from popstat.networks.equivalent import BIC, BDeu
from popstat.networks.families import FamilyScores
from popstat.options import SCORES


def families(counts: Counts, score: str, ess: float) -> FamilyScores:
    """The named score, over the states that occur: unseen ones would invent edges."""
    check_choice("score", score, SCORES)
    check_number("the equivalent sample size", ess, 1e-6, 1e6)
    return BDeu(counts, ess) if score == "bdeu" else BIC(counts) if score == "bic" else K2(counts)
