import copy
import datetime
import io
import json
import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from mixture import Mixture, QuantileMixture, Schedule, rules
from mixture.testing import sample
from support.own_rule import Humble

Y, EXPERTS = sample(100, holes=True)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state.mix"


def reopened(mix, file, **own):
    mix.save(file)
    return Mixture.load(file, **own)


@pytest.mark.parametrize("model", [*rules.RULES, rules.Averaged(rules.FixedShare([0.1, 1], 0.01))], ids=str)
def test_every_rule_carries_on_after_loading(model, file):
    options = {"schedule": Schedule("6h", "2h"), "prior": {"a": 1, "b": 2, "c": 3, "d": 4}}
    mix = reopened(Mixture(Y[:40], EXPERTS[:42], model, **options), file).update(Y, EXPERTS)
    assert_frame_equal(mix.to_frame(), Mixture(Y, EXPERTS, model, **options).to_frame())
    assert [path.name for path in file.parent.iterdir()] == [file.name]


INDEXES = [
    pd.RangeIndex(5, 205, 2, name="step"),
    pd.Index([f"row {n}" for n in range(100)]),
    pd.period_range("2001-01", periods=100, freq="M", name="month"),
    pd.date_range("2001", periods=100, freq="W-MON", unit="s"),
    pd.date_range("2001-01-01", periods=100, freq="C"),
    pd.date_range("2001", periods=100, freq=pd.DateOffset(months=1)),
    pd.date_range("2001", periods=100, freq=pd.offsets.BusinessHour(start="07:00")),
    Y.index.tz_convert("UTC"),
    pytest.param(
        Y.index.tz_convert("dateutil/America/New_York"),
        marks=pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2.2 fails on some of dateutil's zones"),
    ),
    Y.index.tz_convert(datetime.timezone(datetime.timedelta(hours=5.5))),
    pd.Index(pd.date_range("2001", periods=100).date),
    pd.timedelta_range("1h", periods=100, freq="h"),
    pd.MultiIndex.from_arrays([Y.index, np.arange(100)], names=["time", "step"]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: f"{type(index).__name__} {index.dtype}")
def test_labels_come_back(index, file):
    names = pd.Index(["<b>é", 3, ("x", 0.5), None], name="who", tupleize_cols=False)
    mix = Mixture(Y.set_axis(index), EXPERTS.set_axis(index).set_axis(names, axis=1), loss="pinball", tau=0.3)
    loaded = reopened(mix, file)
    assert_frame_equal(loaded.weights, mix.weights, check_freq=False)
    assert_series_equal(loaded.y, mix.y, check_freq=False)
    assert loaded.loss == mix.loss


def test_issued_forecasts_and_bands_survive_a_revision_and_a_save(file):
    mix = Mixture(Y * 2, EXPERTS, schedule="one step")
    issued, bands = mix.predictions, [mix.band(0.8, method) for method in ("adaptive", "bounds")]
    loaded = reopened(mix.update(Y, revise=True), file)
    assert_series_equal(loaded.predictions, issued)
    assert_series_equal(loaded.coefficients, Mixture(Y, EXPERTS).coefficients)
    for band in bands:
        assert_series_equal(loaded.band(0.8, band.method).upper, band.upper)


@pytest.mark.parametrize(
    "own",
    [{"loss": lambda p, y: abs(p - y) ** 3}, {"model": Humble(2)}, {"model": rules.Averaged(Humble(2))}],
)
def test_the_users_own_code_is_passed_again(own, file):
    Mixture(Y[:50], EXPERTS[:50], **own).save(file)
    with pytest.raises(ValueError, match=f"load\\(path, {next(iter(own))}="):
        Mixture.load(file)
    assert_series_equal(
        Mixture.load(file, **own).update(Y, EXPERTS).predictions, Mixture(Y, EXPERTS, **own).predictions
    )


def test_damaged_files_are_refused_or_whole(file):
    mix = Mixture(Y, EXPERTS)
    mix.save(file)
    whole, random = file.read_bytes(), np.random.default_rng(0)
    foreign = io.BytesIO()
    np.savez(foreign, header=np.array([{"format": "mixture"}]))
    for content in [
        b"",
        b"time,y\n",
        foreign.getvalue(),
        *(whole[:cut] for cut in range(1, len(whole), 301)),
    ]:
        file.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved Mixture, or it is cut short or corrupt"):
            Mixture.load(file)
    # The zip's directory lies at the end, and has no checksum of its own.
    for place in [*random.integers(len(whole), size=100), *range(len(whole) - 600, len(whole))]:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            loaded = Mixture.load(file)
        except ValueError:
            continue
        assert loaded.weights.equals(mix.weights) and loaded.y.equals(mix.y)


def rewritten(file, header=(), **arrays):
    Mixture(Y, EXPERTS).save(file)
    with np.load(file) as archive:
        parts = {**archive, **arrays}
    parts["header"] = np.frombuffer(
        json.dumps(json.loads(parts["header"].tobytes()) | dict(header)).encode(), "u1"
    )
    with file.open("wb") as stream:
        np.savez(stream, **parts)
    return file


def test_newer_and_inconsistent_files_are_refused(file):
    with pytest.raises(ValueError, match="format version 99, newer"):
        Mixture.load(rewritten(file, {"version": 99}))
    with pytest.raises(ValueError, match="do not fit together"):
        Mixture.load(rewritten(file, **{"rows/known": np.full(100, 10**9)}))


def test_superseded_forecasts_outside_the_table_are_refused(file):
    Mixture(Y, EXPERTS).update(experts=EXPERTS[:1].fillna(10) + 1, revise=True).save(file)
    with np.load(file) as archive:
        parts = dict(archive)
    parts["superseded/rows"] += 100
    with file.open("wb") as stream:
        np.savez(stream, **parts)
    with pytest.raises(ValueError, match="do not fit together"):
        Mixture.load(file)


def save_for_ever(mix, file, started):
    started.set()
    for _ in range(10_000):
        mix.save(file)


@pytest.mark.skipif("forkserver" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_process_killed_while_saving_leaves_a_file_that_loads(file):
    mix, processes = Mixture(*sample(5000)), multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
    mix.save(file)
    for wait in np.random.default_rng(0).uniform(0, 0.01, 100):
        started = processes.Event()
        saver = processes.Process(target=save_for_ever, args=(mix, file, started))
        saver.start()
        assert started.wait(60)
        time.sleep(wait)
        saver.kill()
        saver.join()
        assert Mixture.load(file).loss == mix.loss
    assert len(list(file.parent.iterdir())) > 1, "no kill fell within a save"


QUANTILES = pd.concat({name: pd.DataFrame({0.1: x - 1, 0.9: x + 1}) for name, x in EXPERTS.items()}, axis=1)
KINDS = pytest.mark.parametrize(
    "kind, experts", [(Mixture, EXPERTS), (QuantileMixture, QUANTILES)], ids=["points", "quantiles"]
)


@KINDS
def test_saving_over_another_jobs_change_is_refused(kind, experts, file, monkeypatch):
    first = kind(Y[:40], experts[:50])
    first.save(file)
    issuing, metering = kind.load(file), kind.load(file)
    issuing.update(experts=experts[50:60]).save(file)
    monkeypatch.chdir(file.parent)
    for stale in (metering.update(Y[40:50]), copy.copy(metering), first):
        with pytest.raises(FileExistsError, match=f"again with {kind.__name__}.load, repeat your update"):
            stale.save(file.name)
    assert list(file.parent.iterdir()) == [file]
    kind.load(file).update(Y[40:50]).save(file)
    assert_series_equal(kind.load(file).y, Y[:60].where(np.arange(60) < 50))
    metering.save("another")


def test_saves_that_lose_nothing_are_allowed(file):
    Mixture(Y, EXPERTS).save(file)
    mix = Mixture(Y[:50], EXPERTS[:50])
    mix.save(file)
    mix.update(Y[:60], EXPERTS[:60]).save(file)
    os.utime(file, (0, 0))
    mix.update(Y[:70], EXPERTS[:70]).save(file)
    file.unlink()
    mix.save(file)
    assert len(Mixture.load(file).y) == 70


def test_of_jobs_that_race_exactly_one_wins(file):
    barrier = threading.Barrier(4)

    def wins(rows):
        mix = Mixture.load(file).update(experts=EXPERTS[50:rows])
        mix.snapshot()
        barrier.wait(60)
        try:
            mix.save(file)
        except FileExistsError:
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        for _ in range(25):
            Mixture(Y[:50], EXPERTS[:50]).save(file)
            winners = [rows for rows, won in enumerate(pool.map(wins, range(51, 55)), 51) if won]
            assert winners == [len(Mixture.load(file).y)]
    assert list(file.parent.iterdir()) == [file]


def test_a_job_that_is_overtaken_after_its_check_is_refused(file, monkeypatch):
    Mixture(Y[:50], EXPERTS[:50]).save(file)
    slow, quick = (Mixture.load(file).update(experts=EXPERTS[50:rows]) for rows in (51, 52))
    replace = os.replace

    def overtaken(source, target):
        if target == file:
            monkeypatch.undo()
            quick.save(file)
        replace(source, target)

    monkeypatch.setattr(os, "replace", overtaken)
    with pytest.raises(FileExistsError):
        slow.save(file)
    assert len(Mixture.load(file).y) == 52


def test_a_tilde_is_the_home_folder(file, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(file.parent))
    Mixture(Y, EXPERTS).save(f"~/{file.name}")
    assert file.exists()
    assert_series_equal(Mixture.load(f"~/{file.name}").y, Y)


@pytest.mark.parametrize("method", ["save", "report"])
def test_a_full_disk_leaves_the_old_file(method, file, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    file.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        getattr(Mixture(Y, EXPERTS), method)(file)
    assert file.read_text() == "old"
    assert list(file.parent.iterdir()) == [file]
