"""A result in plain text, in parts that a page can place apart."""

from typing import NamedTuple

from evolve.errors import printable


class Summary(NamedTuple):
    lead: str
    details: str

    def __str__(self) -> str:
        return printable("\n\n".join(part for part in self if part))
