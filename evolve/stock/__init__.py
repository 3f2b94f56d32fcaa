"""DEAP's own loops as samplers: the algorithm `deap`, and the base of one that runs a user's toolbox."""

from evolve.stock.sampler import StockGP

__all__ = ["StockGP"]
