"""Populations and problems from other people's loops and files."""

from functools import partial

from evolve.submodules import submodule

__getattr__ = partial(submodule, __name__)
