"""The command that makes a results folder again."""

import os
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from popstat.options import Method
from popstat.sources.formulas import FormulaProblems

_VERBS = {"study": "study", "analysis": "analyze", "comparison": "compare", "contrast": "contrast"}
_OPTIONS = {
    *("algorithm", "evaluations", "generations", "max_height", "max_size", "operators", "population", "seed"),
    *("seconds", "stop_at_success"),
    *vars(Method()),
}


def inputs(arguments: Iterable[Any], **options: Any) -> dict[str, Any]:
    """What a call was given, for the manifest. A Python object is noted by its type, as `<Recorder>`."""

    def plain(value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        return value if isinstance(value, int | float) else f"<{type(value).__name__}>"

    def listed(name: str, value: Any) -> list[Any]:
        values = list(map(plain, value)) if isinstance(value, list | tuple | set) else [plain(value)]
        return [",".join(values)] if name == "functions" else values

    flat = []
    for argument in arguments:
        if isinstance(argument, FormulaProblems) and argument.options:
            options |= {name: value for name, value in argument.options.items() if value is not None}
        else:
            flat += argument if isinstance(argument, list) else [argument]
    given = {
        name: listed(name, value)
        for name, value in options.items()
        if value is not None and value is not False
    }
    return {"arguments": list(map(plain, flat)), "options": given}


def command(manifest: Mapping[str, Any]) -> str:
    kind, settings = manifest["kind"], manifest["settings"]
    given = manifest.get("inputs", {"arguments": ["..."], "options": {}})
    options = {
        name: [value]
        for name, value in settings.items()
        if name in _OPTIONS and value is not None and value is not False
    }
    if kind in ("study", "comparison"):
        options["runs"] = [manifest["runs"]]
    if kind == "comparison":
        labels = dict.fromkeys(setup["algorithm"].removesuffix(" (supplied)") for setup in manifest["trials"])
        options["algorithms"] = [",".join(labels)]
        options["no-guide"] = [] if settings.get("guide", True) else [True]
    elif kind != "contrast":
        options |= {name: [",".join(manifest[name]) or "none"] for name in ("views", "controls")}
    words = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, values in (options | given["options"]).items()
        for value in values
    ]
    return shlex.join(["popstat", _VERBS[kind], *map(str, given["arguments"]), *words])
