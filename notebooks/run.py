"""Run the notebooks and store their outputs in place: python notebooks/run.py [notebook ...]"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"
# What a call says while it keeps the reader waiting depends on the machine.
QUIET = "--IPKernelApp.exec_lines=import logging; logging.getLogger('mixture').setLevel('ERROR')"


def executed(path: Path, folder: Path) -> nbformat.NotebookNode:
    """The notebook after a run in a folder, without the widgets, which need a live kernel."""
    notebook = nbformat.read(path, as_version=4)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=True)
    client.extra_arguments = [QUIET]
    client.execute(cwd=str(folder), env=environment)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
    return notebook


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        with tempfile.TemporaryDirectory() as empty:
            nbformat.write(executed(path, Path(empty)), path)
        print(f"Ran {path.name}")
