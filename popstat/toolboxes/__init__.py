"""A user's DEAP toolbox as an algorithm."""
