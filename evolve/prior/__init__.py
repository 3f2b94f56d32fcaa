"""A model of good programs that carries over between languages, and the way every sampler takes it."""

from evolve.prior.guided import Guided
from evolve.prior.model import Prior
from evolve.prior.nodes import Fold
from evolve.prior.sampler import PriorSampler

__all__ = ["Fold", "Guided", "Prior", "PriorSampler"]
