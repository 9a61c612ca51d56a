import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mixture._bands.design import POINTS
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture.testing import sample


def arrays(snapshot):
    return snapshot.data.y, snapshot.data.experts, snapshot.known, snapshot.predictions, snapshot.weights


def test_a_snapshot_is_read_only_and_outlasts_updates():
    y, experts = sample(60)
    learner = Learner(POINTS, Settings.read())
    learner.start(y[:30], experts[:40], None, None)
    snapshot = learner.snapshot()
    before = [np.copy(values) for values in arrays(snapshot)]

    learner.update(y[30:], experts[40:], None, None, False)
    learner.update(y[:10] + 1, experts[:10] + 1, None, None, True)
    learner.snapshot()
    for values, held in zip(arrays(snapshot), before, strict=True):
        assert_array_equal(values, held)
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0
