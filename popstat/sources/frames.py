"""Other libraries' data frames, which are known by their methods so that none has to be installed."""

from typing import Any

import pandas as pd


def as_pandas(source: Any) -> Any:
    """A polars frame or a pyarrow table as a pandas frame, and anything else as it is."""
    kind = type(source)  # a pandas frame has an attribute for each column
    if hasattr(kind, "collect_schema"):  # polars, whose own `to_pandas` needs pyarrow
        return pd.DataFrame({column.name: _series(column) for column in source.lazy().collect()})
    return source.to_pandas() if hasattr(kind, "to_pandas") else source


def _series(column: Any) -> pd.Series:
    is_category = str(column.dtype).startswith(("Categorical", "Enum"))
    return pd.Series(column.to_numpy(), dtype="category" if is_category else None)
