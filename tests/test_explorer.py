import io
import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.image import imread

import mixture
from mixture import Mixture, Schedule
from mixture._views import view_of
from mixture._views.drawing.colours import EXPERTS
from mixture._views.drawing.figure import DPI, png
from support.browser import needs_chromium, new_page
from support.data import synthetic
from support.faults import rmse


@pytest.fixture
def mix():
    return Mixture(*synthetic(480, 3, gappy=True), "BOA", schedule=Schedule.day_ahead())


def test_each_control_redraws_and_the_code_follows(mix, tmp_path):
    pyplot.close("all")
    mix.save(tmp_path / "before")
    explorer = mix.explore()
    choices = {"view": "forecast", "level": 0.5, "rule": "MLpol", "loss": "pinball", "tau": 0.8}
    images = {bytes(explorer.image.value)}
    for name, value in {**choices, "experts": (0, 2), "period": (2, 4)}.items():
        explorer.controls[name].value = value
        images.add(bytes(explorer.image.value))
    assert len(images) == 8
    assert explorer.code == (
        "mix.rerun(model='MLpol', loss='pinball', tau=0.8, experts=['expert0', 'expert2'])"
        ".plot('forecast', period=('1975-01-03', '1975-01-05'), level=0.5)"
    )
    assert not pyplot.get_fignums()

    mix.save(tmp_path / "after")
    assert (tmp_path / "before").stat().st_size == (tmp_path / "after").stat().st_size
    pd.testing.assert_frame_equal(mix.to_frame(), Mixture.load(tmp_path / "before").to_frame())

    figure = eval(explorer.code, {"mix": mix})
    pyplot.close(figure)
    options = {"tau": 0.8, "schedule": mix.schedule}
    direct = Mixture(mix.y, mix.experts[["expert0", "expert2"]], "MLpol", "pinball", **options)
    drawn = figure.axes[0].lines[-1].get_ydata()
    np.testing.assert_array_equal(drawn, direct.predictions["1975-01-03":"1975-01-05"])


def test_a_choice_that_cannot_work_says_why(mix):
    explorer = mix.explore()
    explorer.controls["experts"].value = ()
    assert "at least one expert" in explorer.status.value
    explorer.controls["loss"].value, explorer.controls["rule"].value = "absolute", "Ridge"
    explorer.controls["experts"].value = (0, 1)
    assert "square loss only" in explorer.status.value and explorer.image.layout.display == "none"


def test_the_pasted_line_draws_the_same_figure(mix):
    desks = {"north": mix}
    explorer = desks["north"].explore()
    for name, value in {"view": "errors", "experts": (1, 2), "by": "weekday", "unit": "it's <b>"}.items():
        explorer.controls[name].value = value
    assert explorer.code.startswith("desks['north'].rerun(") and "by='weekday'" in explorer.code
    figure = eval(explorer.code, {"desks": desks})
    figure.savefig(pasted := io.BytesIO(), dpi="figure")
    pyplot.close(figure)
    np.testing.assert_array_equal(
        imread(io.BytesIO(pasted.getvalue())), imread(io.BytesIO(explorer.image.value))
    )
    assert f"'expert2': '{EXPERTS[2]}'" in explorer.code
    assert eval("vendors.explore()", {"_": mix, "vendors": mix}).code == "vendors.plot('overview')"


def test_dates_are_typed_and_the_status_follows(mix):
    explorer = mix.explore()
    controls = explorer.controls
    controls["view"].value, controls["from"].value, controls["to"].value = "weights", "1975-01-09 12:00", ""
    assert explorer.code == "mix.plot('weights', period=('1975-01-09 12:00', None))"
    assert controls["period"].value == (8, 9)
    assert f"RMSE of {rmse(mix.predictions, mix.y['1975-01-09 12:00':]):.1f}" in explorer.status.value
    controls["to"].value = "<i>soon"
    assert "Type labels from 1975-01-01" in explorer.status.value and "<i>" not in explorer.status.value
    controls["view"].value = "ablation"
    explorer.worst.children[1].click()
    assert explorer.code == f"mix.plot('forecast', period='{mix.worst().index[0].date()}')"


def test_only_the_views_that_apply_are_offered(mix):
    explorer, untimed = mix.explore(), Mixture(*(part.to_numpy() for part in synthetic(50, 1))).explore()
    offered = set(explorer.controls["view"].options)
    assert offered > {"experts", "ablation", "best_sets", "daily_errors", "scenarios", "peaks", "peak_times"}
    assert not offered & {"average", "calendar", "correction", "parameters", "learned", "leads"}
    explorer.controls["rule"].value = "EWA"
    assert "parameters" in explorer.controls["view"].options
    assert not {"daily_errors", "peaks", "ablation"} & set(untimed.controls["view"].options)
    untimed.controls["from"].value = "20"
    assert untimed.code.endswith("period=(20, 49))") and untimed.controls["by"].disabled


def test_rerun_keeps_the_other_options():
    y, experts = synthetic(200, 3)
    awake = np.random.default_rng(0).random(experts.shape)
    mix = Mixture(y, experts, prior=[0.6, 0.3, 0.1], awake=awake, gradient=False, schedule=Schedule(4))
    options = {"prior": [0.6, 0.1], "awake": awake[:, ::2], "gradient": False, "schedule": Schedule(4)}
    expected = Mixture(y, experts.iloc[:, ::2], "BOA", **options)
    rerun = mix.rerun(model="BOA", experts=["expert0", "expert2"])
    pd.testing.assert_frame_equal(rerun.to_frame(), expected.to_frame())
    with pytest.raises(ValueError, match="No expert is named 'gam'"):
        mix.rerun(experts=["gam"])


@contextmanager
def jupyter_lab(folder):
    """A server on loopback, with its own settings, that asks nothing of the internet. Yields its details."""
    own = {f"JUPYTER_{name}_DIR": str(folder / name.lower()) for name in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **own, "IPYTHONDIR": str(folder / "ipython")}
    environment |= {
        "PYTHONPATH": str(Path(mixture.__file__).parents[1]),
        "JUPYTER_TOKEN": secrets.token_hex(),
    }
    environment.pop("MPLBACKEND", None)
    settings = folder / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text(
        '{"fetchNews": "false", "checkForUpdates": false}'
    )
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LanguageServerManager.autodetect=False",
    ]
    with (folder / "lab.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        details, deadline = folder / "runtime" / f"jpserver-{server.pid}.json", time.monotonic() + 90
        while not (details.exists() and details.read_text().endswith("}")):
            assert server.poll() is None and time.monotonic() < deadline, (folder / "lab.log").read_text()
            time.sleep(0.1)
        yield json.loads(details.read_text())
    finally:
        server.terminate()
        server.wait(30)


def run_in_lab(page, server, folder, cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "explore.ipynb")
    page.set_default_timeout(90_000)
    page.goto(f"{server['url']}lab/tree/explore.ipynb?token={server['token']}")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")


SETUP = """
import numpy as np, pandas as pd
from mixture import Mixture
y = pd.Series(np.sin(np.arange(300) / 9), pd.date_range("2024-01-01", periods=300))
ours = Mixture(y, pd.DataFrame({"<b>x $a": y + 0.1, "$_{b$": y - 0.2}))
display(ours)
ours.explore()
"""


@needs_chromium
def test_a_control_changes_the_figure_in_jupyterlab(tmp_path):
    with jupyter_lab(tmp_path) as server, new_page(height=1600) as page:
        run_in_lab(page, server, tmp_path, [SETUP])
        image, code = page.locator("img.widget-image"), page.locator(".widget-html code")
        first = image.screenshot()
        assert code.inner_text() == "ours.plot('overview')"

        source = image.get_attribute("src")
        page.get_by_label("view", exact=True).select_option("weights")
        code.get_by_text("ours.plot('weights')").wait_for()
        page.wait_for_function(
            "old => (img => img.src !== old && img.complete)(document.querySelector('img.widget-image'))",
            arg=source,
        )
        assert image.screenshot() != first

        names = page.locator(".jp-RenderedHTML td:first-child").all_inner_texts()
        assert sorted(names) == ["$_{b$", "<b>x $a"]
        assert "<b>x $a" in page.locator(".widget-html", has_text="best expert").inner_text()

        label, handle = page.locator(".mixture-period .widget-readout"), page.locator(".noUi-handle").first
        handle.hover()
        page.mouse.down()
        page.mouse.move(handle.bounding_box()["x"] + 150, handle.bounding_box()["y"], steps=3)
        dragged = label.inner_text().split()[0]
        assert dragged > "2024-01-20" and label.evaluate("box => box.scrollWidth <= box.clientWidth")
        page.mouse.up()
        code.get_by_text(f"period=('{dragged}', '2024-10-26')").wait_for()

        page.get_by_label("to", exact=True).fill("2024-09")
        page.keyboard.press("Enter")
        label.get_by_text("2024-09-30").wait_for()
        page.get_by_role("button", name="2024-01-01").click()
        code.get_by_text("period=('2024-01-01', '2024-01-08')").wait_for()


def test_no_set_of_experts_is_rerun_twice(mix, monkeypatch):
    explorer, reruns, rerun = mix.explore(), [], Mixture.rerun
    monkeypatch.setattr(Mixture, "rerun", lambda self, **given: reruns.append(given) or rerun(self, **given))
    choices = [("view", "best_sets"), ("unit", "MW"), ("period", (2, 4)), ("view", "ablation")]
    for name, value in choices:
        explorer.controls[name].value = value
    assert len(reruns) == 2**3 - 1
    direct = png(view_of("mixture", "ablation"), mix, DPI, period=("1975-01-03", "1975-01-05"), unit="MW")
    assert bytes(explorer.image.value) == direct
