"""Shows a default in the reference by its value, such as 500000, where the source has the name of a constant."""

import ast
import inspect
from typing import Any

import griffe


class DefaultValues(griffe.Extension):
    """Replaces each default that is not written out with its value, if that value can be written out."""

    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        named = [one for one in func.parameters if one.default and not _is_literal(str(one.default))]
        if not named:
            return
        parameters = inspect.signature(griffe.dynamic_import(func.path)).parameters
        for parameter in named:
            if parameter.name in parameters and _is_literal(
                value := repr(parameters[parameter.name].default)
            ):
                parameter.default = value


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return False
    return True
