import re
from pathlib import Path

import nbformat
import pytest

from notebooks.run import NOTEBOOKS, executed

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def figures(notebook):
    """How many figures each code cell shows."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in cells]


@each_notebook
def test_a_notebook_runs_cleanly_and_shows_its_stored_figures(path, tmp_path):
    notebook = executed(path, tmp_path)
    # A file of a fixed name could be the reader's own. Only a new folder, with a random name, may be left.
    assert [each for each in tmp_path.iterdir() if not re.fullmatch(r"report-\w{8}", each.name)] == []
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert figures(notebook) == figures(nbformat.read(path, as_version=4))
    assert sum(figures(notebook)) >= 2


@each_notebook
def test_a_stored_notebook_is_small_and_holds_no_path(path):
    text = re.sub(r'"image/png": ".*"', "", path.read_text(encoding="utf-8"))
    assert path.stat().st_size < 1.5e6
    assert (
        not re.search(r"site-packages|/(tmp|home|Users)/", text)
        and str(Path(__file__).parents[1]) not in text
    )


@each_notebook
def test_a_notebook_ends_with_a_conclusion(path):
    assert nbformat.read(path, as_version=4).cells[-1].source.startswith("## Conclusion\n\n")


def test_a_figure_shows_once_however_it_is_called(tmp_path):
    calls = [
        "mix.plot('weights')",
        "figure = mix.plot('weights')",
        "mix.plot('weights');",
        "from matplotlib import pyplot\nmix.plot('weights', ax=pyplot.subplots()[1])",
        "mix.plot('weights')\nmix.plot('loss')",
    ]
    setup = "from mixture import Mixture\nmix = Mixture([1, 2.5, 3], {'a': [1, 2, 4], 'b': [2, 3, 3]})"
    cells = [nbformat.v4.new_code_cell(code) for code in [setup, *calls]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "once.ipynb")
    assert figures(executed(tmp_path / "once.ipynb", tmp_path)) == [0, 1, 1, 1, 1, 2]
