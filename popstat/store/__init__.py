"""The results folder: its files, their rows, and what made them."""

from popstat.store.folder import Folder
from popstat.store.places import OtherResults
from popstat.store.writing import PathLike, write_file

__all__ = ["Folder", "OtherResults", "PathLike", "write_file"]
