import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import mixture
from mixture import Mixture, Schedule, rules
from mixture._engine import run, track
from mixture._engine.jit import compiled
from mixture._kernel.maths import decay
from mixture.testing import sample


def python(code, folder=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_heavy_library():
    loaded = python("import sys, mixture; print(*sys.modules)").split()
    assert not {"numba", "scipy", "matplotlib", "statsmodels", "lightgbm", "ipywidgets", "dask"} & set(loaded)


def test_the_disk_cache_is_used_and_never_stale(tmp_path):
    shutil.copytree(
        Path(mixture.__file__).parent, tmp_path / "mixture", ignore=shutil.ignore_patterns("__pycache__")
    )
    job = "from mixture import Mixture; print(Mixture([1, 1], [[0, 4]] * 2, 'BOA').predictions[1])"
    first, second = (python(job, tmp_path, NUMBA_DEBUG_CACHE="1") for _ in range(2))
    assert "data saved" in first and "data saved" not in second and "data loaded" in second
    helper = tmp_path / "mixture" / "_kernel" / "weights.py"
    helper.write_text(
        helper.read_text("utf-8").replace("weighted / divisor", "weighted / divisor + 1"), "utf-8"
    )
    assert float(python(job, tmp_path)) > float(first.split()[-1]) + 0.5


def allocate(size):
    return np.zeros(size).sum()


def test_reference_counting_is_off():
    """The flag is private to numba. While it works, compiled code cannot allocate."""
    with pytest.raises(Exception, match=r"NRT|Only accept returning of array"):
        compiled(allocate)(3)


def decays(values):
    for k in range(values.size):
        values[k] = decay(values[k])


def test_the_vectorised_exponential_is_accurate():
    values = np.r_[0, -np.geomspace(1e-20, 699, 10_000), -800, -np.inf]
    expected = np.exp(values)
    compiled(decays)(values)
    assert_allclose(values, expected, 1e-13)


@pytest.mark.parametrize("model", ["MLpol", "FS", "chaining", "auto"])
@pytest.mark.parametrize("schedule", [Schedule(), Schedule(7, 30)], ids=str)
def test_how_the_work_is_cut_up_changes_no_number(model, schedule, monkeypatch):
    y, experts = sample(holes=True)
    whole = Mixture(y, experts, model, schedule=schedule).to_frame()
    monkeypatch.setattr(track, "STRETCH", 30)
    monkeypatch.setattr(run, "WORK_PER_CALL", 1)
    assert_frame_equal(Mixture(y, experts, model, schedule=schedule).to_frame(), whole, rtol=1e-12)


def test_a_state_that_cannot_fit_is_refused_with_the_limit():
    with pytest.raises(ValueError, match="the limit is 8 GB"):
        Mixture([1.0], np.ones((1, 100_000)), rules.Ridge())
