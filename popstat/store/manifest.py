"""Reading a folder's manifest, which people may have edited."""

import json
import re
from pathlib import Path
from typing import Any

from evolve.errors import InputError, check_choice, check_count
from evolve.programs.relatives import CONTEXT, relatives
from popstat.options import CONTROLS, MAX_RUNS, Method

FORMAT = 2
MANIFEST = "manifest.json"
_KINDS = ("study", "analysis", "comparison", "contrast", "reproduction", "fit")

# A shape is a type, a list of one shape, or a dict of the shapes of the entries that must be there.
_ALWAYS = {"kind": str, "settings": dict, "versions": dict}
_WHERE_PRESENT = {
    "inputs": {"arguments": [str | int | float], "options": dict},
    "runs": int,
    "views": [str],
    "controls": [str],
    "positions": [str],
    "context": [str],
    "evidence": str,
    "advice": str,
    "error_note": str,
    "data": dict,
    "digests": [str],
    "run_names": [str],
    "sources": [[str]],
    "trials": [{"problem": str, "algorithm": str, "budget": int | float, "directory": str}],
}


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.exists():
        raise InputError(f"{folder} is not a results folder: it has no {MANIFEST}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        _check_shape("it", manifest, {"format": int})
        if manifest["format"] <= FORMAT:
            _check(manifest)
            return manifest
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not popstat's ({error}); restore it, or choose another folder"
        ) from None
    raise InputError(f"{path} has format {manifest['format']}, from a newer popstat; upgrade to open it")


def _check(manifest: dict[str, Any]) -> None:
    _check_shape("it", manifest, _ALWAYS)
    _check_shape("it", manifest, {name: shape for name, shape in _WHERE_PRESENT.items() if name in manifest})
    kind, settings = manifest["kind"], manifest["settings"]
    check_choice("kind", kind, _KINDS)
    check_count("runs", manifest.get("runs", 1), 1, MAX_RUNS)
    for name, values in manifest.get("inputs", {}).get("options", {}).items():
        _check_shape(name, values, list)
    if kind in ("study", "analysis"):
        _check_study(manifest)
    elif kind == "contrast":
        _check_shape("settings", settings, {"setups": [str]})
    elif "trials" in manifest:
        _check_shape("it", manifest, {"runs": int})
        check_count("the number of trials", len(manifest["trials"]), 1)


def _check_study(manifest: dict[str, Any]) -> None:
    settings = manifest["settings"]
    method = {name: type(value) for name, value in vars(Method()).items()} | {"score": str | None}
    _check_shape("settings", settings, method | {"top": int | float, "ess": int | float, "seed": int})
    Method(**{name: settings[name] for name in method})
    if manifest["kind"] == "study":
        _check_shape("settings", settings, {"problem": str})
    if "runs" in manifest:
        _check_shape("it", manifest, dict.fromkeys(("views", "controls", "positions"), list))
        if not manifest["views"] or "r" not in manifest["positions"]:
            raise InputError("it lacks views or positions")
        for control in manifest["controls"]:
            check_choice("control", control, CONTROLS)
        relatives(manifest.get("context", []), known=CONTEXT)
        for position in manifest["positions"]:
            if not re.fullmatch(r"r(\.\d+)*", position):
                raise InputError(f"{position!r} is not a position")


def _check_shape(name: str, value: Any, shape: Any) -> None:
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        raise InputError(f"{name} cannot be {json.dumps(value):.40}")
    if isinstance(shape, list):
        for item in value:
            _check_shape(f"an entry of {name}", item, shape[0])
    elif isinstance(shape, dict):
        for key, part in shape.items():
            if key not in value:
                raise InputError(f"{key} is missing")
            _check_shape(key, value[key], part)
