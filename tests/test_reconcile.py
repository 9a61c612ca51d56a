"""Hierarchies in `panel`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from mixture import Schedule, panel, panel_summary
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.mint import Covariance, minimum_trace
from mixture._fleet.sums import Sums
from support.fleets import forecast_tree, largest_gap
from support.memory import peak_bytes

FRAME, TREE = forecast_tree()
TOP = "node 2"


def mixed(frame=FRAME, tree=TREE, schedule="day ahead", **options):
    return panel(frame, hierarchy=tree, schedule=schedule, workers=1, **options)


def wide(result, column="forecast"):
    return result.pivot(index="ds", columns="unique_id", values=column)


@pytest.mark.parametrize("rows", [3, 200])
def test_the_solver_gives_the_papers_formula(rows):
    hierarchy, random = Hierarchy.read(forecast_tree(8, days=1)[1]), np.random.default_rng(0)
    sums, errors = Sums.of(hierarchy), random.normal(0, 1, (15, 15)) @ random.normal(0, 1, (15, rows))
    summing, forecasts = sums.added_up(np.eye(15, 8)), random.normal(0, 1, (15, 5))
    sample, gaps = errors @ errors.T / rows, sums.constraints(15).toarray()
    diagonal = np.diag(np.diag(sample))
    odds = 50 / 57 * np.max(np.diag(gaps @ sample @ gaps.T) / np.diag(gaps @ diagonal @ gaps.T))
    precision = np.linalg.inv(diagonal + odds * sample)
    expected = summing @ np.linalg.solve(summing.T @ precision @ summing, summing.T @ precision @ forecasts)
    assert_allclose(minimum_trace(forecasts, sums, Covariance.of(errors, 50)), expected, atol=1e-10)


@pytest.mark.parametrize("schedule", ["day ahead", "one step", Schedule(7, 5), Schedule.day_ahead("12:00")])
def test_forecasts_add_up_stay_explained_and_never_look_ahead(schedule):
    result = mixed(schedule=schedule, weights=True, level=0.9)
    own = mixed(tree=None, schedule=schedule)
    assert largest_gap(result, TREE) < 1e-12 < 1e-3 < largest_gap(own, TREE)
    weighed = (result[["weight_p", "weight_q"]].to_numpy() * result[["p", "q"]]).sum(axis=1)
    assert_allclose(result["forecast"], weighed + result["correction"])
    assert (panel_summary(result)["RMSE"] < panel_summary(own)["RMSE"]).all()
    assert panel_summary(result)["coverage-90"].between(0.85, 0.95).all()

    times = pd.DatetimeIndex(FRAME["ds"].unique())
    known = (Schedule.from_dict(result.attrs["schedule"])).known(times)
    last = known[300]
    changed = mixed(
        FRAME.assign(y=FRAME["y"] * np.where(FRAME["ds"] >= times[last], 1.1, 1)), schedule=schedule
    )
    assert_array_equal(wide(changed)[known <= last], wide(result)[known <= last])
    assert not wide(changed).equals(wide(result))


def test_order_and_units_do_not_matter():
    backwards = {parent: below[::-1] for parent, below in reversed(TREE.items())}
    result = mixed()
    assert_frame_equal(
        mixed(FRAME.sample(frac=1, random_state=0), backwards).sort_index(), result, check_exact=True
    )
    small = FRAME.assign(**FRAME[["y", "p", "q"]] * 1e-9)
    assert_allclose(mixed(small)["forecast"], 1e-9 * result["forecast"])


def test_an_error_that_many_leaves_share_is_not_passed_up():
    frame, tree = forecast_tree(40, 40, bias=1.0)
    own, y = wide(mixed(frame, None)), wide(frame, "y")["node 0"]
    rivals = own["node 0"], own.drop(columns="node 0").sum(axis=1)
    assert (wide(mixed(frame, tree))["node 0"] - y)[168:].std() < 1.01 * min(
        (each - y)[168:].std() for each in rivals
    )


def test_overlapping_windows_are_reconciled_from_what_each_issue_knew():
    day = pd.Timedelta(days=1)
    near = FRAME.assign(cutoff=FRAME["ds"].dt.floor("D") - pd.Timedelta(hours=1))
    frame = pd.concat([near, near.assign(cutoff=near["cutoff"] - day, p=near["p"] * 1.03)], ignore_index=True)
    result = mixed(frame, schedule=None)
    assert largest_gap(result, TREE) < 1e-12
    moment = near["cutoff"].iloc[300]
    changed = mixed(frame.assign(y=frame["y"] * np.where(frame["ds"] > moment, 1.1, 1)), schedule=None)
    early = frame["cutoff"] <= moment
    assert_array_equal(changed["forecast"][early], result["forecast"][early])

    near.loc[near["unique_id"] == "leaf 0", "cutoff"] -= day
    with pytest.warns(UserWarning, match="'leaf 0' forecast 2024-01-01.* different cutoffs"):
        mixed(near, schedule=None)


def test_limits_hold_and_the_forecasts_still_add_up():
    size = FRAME.groupby("unique_id")["y"].transform("mean").round(-2)
    frame = FRAME.assign(**FRAME[["y", "p", "q"]].sub(0.97 * size, axis=0))
    result = mixed(frame, limits=(0, 20), level=0.9)
    assert largest_gap(result, TREE) < 1e-12
    values = result.filter(like="forecast")
    assert (values.min(axis=None), values.max(axis=None)) == (0, 20)


def test_a_solar_farm_stays_at_rest_at_night():
    frame, night = FRAME.copy(), ~FRAME["ds"].dt.hour.between(6, 18)
    asleep = wide(FRAME, "y")["leaf 0"].reindex(FRAME["ds"]).to_numpy() * night
    above = frame["unique_id"].isin(["node 0", TOP])
    frame.loc[above, ["y", "p", "q"]] = frame[["y", "p", "q"]].sub(asleep, axis=0)
    dark = night & (frame["unique_id"] == "leaf 0")
    frame.loc[dark, ["y", "p", "q"]] = 0
    result = mixed(frame)
    assert largest_gap(result, TREE) < 1e-12
    assert (result["forecast"][dark & (frame["ds"] > "2024-01-08")] == 0).all()


def test_a_node_without_a_forecast_gets_none_and_the_rest_add_up():
    late = (FRAME["unique_id"] == "leaf 0") & (FRAME["ds"] < "2024-01-05")
    away = (FRAME["unique_id"] == "node 1") & (FRAME["ds"] > "2024-01-15")
    result = mixed(FRAME.assign(p=FRAME["p"].mask(away), q=FRAME["q"].mask(away))[~late])
    assert_array_equal(result["forecast"].isna(), away[~late])
    assert largest_gap(result, TREE) < 1e-12
    assert largest_gap(result, {TOP: ["node 0", "leaf 2", "leaf 3"]}) < 1e-12


def test_parents_that_the_frame_lacks_are_summed():
    leaves = FRAME[~FRAME["unique_id"].isin(list(TREE))].drop(30)
    result = mixed(leaves)
    assert_frame_equal(result[: len(leaves)][leaves.columns], leaves.reset_index(drop=True))
    assert_allclose(wide(result, "p")[TOP], wide(leaves, "p").sum(axis=1, skipna=False))
    assert wide(result, "y")[TOP].isna().sum() == 1 and largest_gap(result, TREE) < 1e-12


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({**TREE, "leaf 0": [TOP]}, "cycle: .*'leaf 0'"),
        ({TOP: [TOP]}, "cycle"),
        ({**TREE, "other": ["leaf 0"]}, "'leaf 0' twice"),
        ({**TREE, "other": []}, "no children"),
        ({"node 0": ["leaf 0", "Leaf1"]}, r"unknown id.*'Leaf1' \(is it 'leaf 1'\?\)"),
        ({TOP: ["node 0", "leaf 2"]}, "'node 2' is far from the sum of its children"),
        ({TOP: "node 0"}, "list of its children"),
    ],
)
def test_a_wrong_hierarchy_is_refused(tree, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mixed(tree=tree)


def test_the_solvers_memory_grows_with_the_series():
    def peak(leaves):
        tree = {f"p{n}": [n * 2, n * 2 + 1] for n in range(leaves // 2)}
        sums = Sums.of(Hierarchy.read(tree | {"top": list(tree)}))
        errors = np.random.default_rng(0).normal(0, 1, (leaves * 3 // 2 + 1, 48))
        return peak_bytes(lambda: minimum_trace(errors[:, :24], sums, Covariance.of(errors, 2)))

    assert peak(4000) < 11 * peak(400)


def test_a_summary_is_split_by_a_column():
    result = mixed(FRAME.assign(tariff=np.where(FRAME["ds"].dt.hour < 6, "night", "day")), experts=["p", "q"])
    assert panel_summary(result, by="tariff").loc[TOP, "rows"].to_dict() == {"day": 360, "night": 120}
    result.attrs = {}
    assert set(panel_summary(result.drop(columns="tariff"))["best_expert"]) <= {"p", "q"}
