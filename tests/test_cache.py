"""Compiling and its cache. These tests also watch the internals of numba that `_engine` uses."""

import errno
import os
import shutil
from pathlib import Path

import numba
import numpy as np
import pytest

import mixture
from mixture._engine.jit import compiled
from support.process import python

# The screen is cached in the same way, and would take several times as long to compile.
JOB = "from mixture import Mixture; print(Mixture([1, 1], [[0, 4]] * 2, screen=False).predictions[1])"


def first(values):
    return values[0] + 1


def start_afresh(values=(2.0,)):
    """Compile as a new process would. Returns how often the cache served."""
    function = compiled.__wrapped__(first)
    assert function(np.array(values)) == 3
    return function.stats.cache_hits.total()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    numba.config.reload_config()
    yield tmp_path
    monkeypatch.undo()
    numba.config.reload_config()


@pytest.fixture
def package(tmp_path):
    source = Path(mixture.__file__).parent
    return shutil.copytree(source, tmp_path / "mixture", ignore=shutil.ignore_patterns("__pycache__"))


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeros inside": lambda content: content[:200] + bytes(100) + content[300:],
    "noise": lambda content: np.random.default_rng(0).bytes(len(content)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["*.nbc", "*.nbi"])
def test_a_damaged_file_is_replaced(cache, files, damage):
    assert start_afresh() == 0
    (file,) = cache.rglob(files)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [start_afresh(), start_afresh()] == [0, 1]


def test_an_entry_for_other_types_is_not_run(cache):
    start_afresh([2.0]), start_afresh([2])
    for_floats, for_integers = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert [start_afresh(), start_afresh()] == [0, 1]


def test_a_full_disk(cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    start_afresh()
    next(cache.rglob("*.nbi")).write_bytes(b"")
    monkeypatch.setattr(os, "replace", full)
    assert [start_afresh(), start_afresh()] == [0, 0]


def test_nowhere_to_cache(package, tmp_path):
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()  # a file in the folder's place stops root too
    (home := tmp_path / "home").touch()
    python(JOB, tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR="")
    assert not list(tmp_path.rglob("*.nbc"))


def test_an_upgrade_under_a_live_process_leaves_nothing_stale(package, tmp_path):
    upgrade = """
import mixture, pathlib
helper = pathlib.Path("mixture/_kernel/weights.py")
helper.write_bytes(helper.read_bytes().replace(b"weighted / divisor", b"weighted / divisor + 1"))
"""
    old = float(python(upgrade + JOB, tmp_path))
    new, again = (python(JOB, tmp_path, NUMBA_DEBUG_CACHE="1") for _ in range(2))
    assert float(new.split()[-1]) > old + 0.5
    assert "data saved" in new and "data saved" not in again and "data loaded" in again


def test_the_screen_and_the_rules_run_uncompiled_to_the_same_end():
    job = """
from mixture import Mixture, Schedule
from support.data import synthetic
y, experts = synthetic(400, 3, gappy=True)
y.iloc[200], experts.iloc[300:320, 0] = -9999, 0
mix = Mixture(y, experts, schedule=Schedule())
print(mix.flags.to_csv(), mix.predictions.sum().round(4))
"""
    root = Path(__file__).parents[1]
    uncompiled = python(job, root, NUMBA_DISABLE_JIT="1")
    assert "sentinel" in uncompiled and "zero" in uncompiled
    assert uncompiled == python(job, root)
