"""BOA programming (Looks 2005): zigzag genomes, sloppy evaluation and a learned model of both."""

from evolve.boap.bits import hboa
from evolve.boap.model import DecisionTreeNetwork, Variable
from evolve.boap.sampler import BOAP
from evolve.boap.tracing import evaluate, trace
from evolve.boap.tuned import TunedBOAP
from evolve.boap.zigzag import Zigzag, parse_tree

__all__ = [
    "BOAP",
    "DecisionTreeNetwork",
    "TunedBOAP",
    "Variable",
    "Zigzag",
    "evaluate",
    "hboa",
    "parse_tree",
    "trace",
]
