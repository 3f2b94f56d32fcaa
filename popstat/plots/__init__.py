"""Each plot draws a table on an Axes and returns the Axes."""

from functools import partial

from evolve.submodules import submodule

__getattr__ = partial(submodule, __name__)
