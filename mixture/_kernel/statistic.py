"""Run a kernel that keeps statistics of the known rows, and does not weigh experts."""

from typing import Any

from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS
from mixture._kernel.contract import Kernel
from mixture._kernel.stretch import Lanes, Run, Stretch


def watch(kernel: Kernel, state: Floats, values: Floats, rows: Stretch, run: Run, **options: Any) -> Lanes:
    """The kernel gets `values` as its context, and by default issues one number for each of their columns.

    The user's loss is kept out, since it may be slow, or undefined for what such a kernel returns.
    """
    options.setdefault("width", values.shape[1])
    return run(kernel, lambda prior: state, rows._replace(context=values, loss=SQUARE_LOSS), **options)
