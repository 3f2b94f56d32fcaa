"""A small problem, and samplers that offer given programs, so that a comparison's outcome is known."""

import numpy as np

from evolve import Language, Numeric, parse
from evolve.algorithms import Algorithm

LANGUAGE = Language.of({"+": 2, "-": 2, "*": 2}, ["x", "z", "0.1", "0.2", "0.3"])
X = np.linspace(0.1, 1, 20)
TRAINING = {"x": X, "z": X}, X  # z passes for x here, but not on the test set
HELD_OUT = {"x": X, "z": X + 1}, X
SMALL = {"runs": 1, "evaluations": 12, "jobs": 1}


def line(name="line", test=HELD_OUT):
    return Numeric(name, LANGUAGE, TRAINING, test)


class Script:
    """Offers these programs one at a time, and then the last again and again."""

    def __init__(self, language, rng, texts=()):
        self.programs, self.turn = parse(texts, language), -1

    def ask(self):
        self.turn = min(self.turn + 1, len(self.programs) - 1)
        return self.programs.take([self.turn])

    def tell(self, errors):
        pass


def script(*texts, name="script"):
    return Algorithm(name, Script, {"texts": texts})
