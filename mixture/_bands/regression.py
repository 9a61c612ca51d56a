"""How a band runs its regressions.

The numbers beside their terms set the priors, which matter on short series: a larger factor lets a
coefficient move sooner.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mixture._bands.features import within
from mixture._base.arrays import Floats
from mixture._kernel.regression import Filter, regress
from mixture._kernel.running import RunningMeans

RETURNING = 1e-4  # the share of a coefficient's prior variance that returns with each independent observation
LARGEST_TERM = 6.0


def fitted(
    target: Floats,
    terms: Sequence[Floats],
    weight: Floats,
    learner: Filter,
    means: RunningMeans,
    **options: Any,
) -> Floats:
    """A filter's forecasts of the target. The options are those of `regress`."""
    features = within(np.array(terms), LARGEST_TERM).T
    return regress(target, features, weight, [learner], means.rows, means.run, **options)[:, 0]
