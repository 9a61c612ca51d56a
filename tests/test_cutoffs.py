import numpy as np
import pandas as pd
import pytest

from mixture import Mixture, Schedule
from mixture._base.cutoffs import Cutoffs
from mixture.testing import sample

LATE, PROMPT = Cutoffs(np.array([0, 0, 1, 1, 2, 2])), Cutoffs(np.array([0, 0, 2, 2, 4, 4]))


def test_cutoffs_compare_and_print_by_what_they_list():
    assert LATE != PROMPT and Schedule(2) != PROMPT
    assert len({LATE, PROMPT, Cutoffs(LATE.counts.copy())}) == 2
    assert (str(LATE), str(PROMPT)) == ("3 cutoffs, up to 4 rows ahead", "3 cutoffs, up to 2 rows ahead")


@pytest.mark.parametrize("model", ["MLpol", "auto"])
def test_cutoffs_that_list_a_schedule_give_its_numbers(model):
    y, experts = (part.reset_index(drop=True) for part in sample(120))
    schedule = Schedule(6)
    listed, plain = (
        Mixture(y, experts, model, schedule=s) for s in (Cutoffs(schedule.known(y.index)), schedule)
    )
    pd.testing.assert_frame_equal(listed.band().to_frame(), plain.band().to_frame())


def test_cutoffs_are_saved_as_they_are(tmp_path):
    y, experts = sample(6)
    Mixture(y[:4], experts[:4], schedule=LATE).save(tmp_path / "late.mix")
    loaded = Mixture.load(tmp_path / "late.mix").update(y[4:], experts[4:])
    assert loaded.schedule == LATE
    pd.testing.assert_series_equal(loaded.predictions, Mixture(y, experts, schedule=LATE).predictions)


def test_cutoffs_say_nothing_of_later_rows():
    with pytest.raises(ValueError, match="cover 6 rows"):
        Mixture(*sample(7), schedule=LATE)


@pytest.mark.parametrize("counts", [[0, 2, 2], [0, 1, 0], [1, 1, 1]])
def test_cutoffs_cannot_look_ahead_or_forget(counts):
    with pytest.raises(ValueError, match="only earlier rows"):
        Cutoffs(np.array(counts))
