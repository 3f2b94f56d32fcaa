"""Run the notebooks, and store them with light outputs, so that they can be read without being run.

python notebooks/store.py                       # all of them
python notebooks/store.py notebooks/3-*.ipynb   # some of them
"""

import base64
import io
import os
import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat
from nbformat import NotebookNode
from PIL import Image

FOLDER = Path(__file__).resolve().parent
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
COLOURS = 256  # of a stored picture
EXPLORER = "Run this notebook to use the explorer. It is interactive, so it is not stored."


def run(notebook: NotebookNode) -> None:
    """Run every cell on this checkout's code, in an empty folder and without the user's own settings."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"PYTHONPATH": str(FOLDER.parent), "IPYTHONDIR": folder, "MATPLOTLIBRC": os.devnull}
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        client = nbclient.NotebookClient(
            notebook, timeout=600, record_timing=False, resources={"metadata": {"path": folder}}
        )
        client.execute(env=environment | settings)


def lighten(notebook: NotebookNode) -> None:
    """Keep what a code host can show, and nothing that depends on the machine."""
    notebook.metadata.language_info = {"name": "python"}
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = _light_outputs(cell.outputs)


def _light_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for output in outputs:
        if "data" in output:
            output.data = _light_data(output.data)
            kept.append(output)
        elif output.name == "stderr":  # other libraries' warnings name the machine's paths
            continue
        elif kept and "text" in kept[-1]:  # the kernel sends printed text in pieces of any length
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def _light_data(data: dict[str, str]) -> dict[str, str]:
    text, html = data["text/plain"], data.get("text/html", "")
    if "image/png" in data:
        return {"text/plain": text, "image/png": _with_few_colours(data["image/png"])}
    if "<iframe" in html:
        return {"text/plain": EXPLORER}
    return {"text/plain": text}


def _with_few_colours(png: str) -> str:
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    # Of Pillow's methods, this one keeps the colours of thin lines.
    picture = picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    buffer = io.BytesIO()
    picture.save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


def store(path: Path) -> None:
    notebook = nbformat.read(path, 4)
    run(notebook)
    lighten(notebook)
    nbformat.write(notebook, path)
    print(f"Stored {path.name} ({path.stat().st_size / 1000:.0f} kB).")


if __name__ == "__main__":
    for path in sys.argv[1:] or NOTEBOOKS:
        store(Path(path))
