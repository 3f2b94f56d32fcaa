"""A study's network. It has a module of its own because pgmpy is slow to import."""

from pgmpy.base import DAG


class Network(DAG):
    """A pgmpy DAG that shows itself in a notebook."""

    def _repr_html_(self) -> str:
        from popstat.report.displays import network_html

        return network_html(self)
