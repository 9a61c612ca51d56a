"""Faults planted in a builder's data, and what they cost."""

import numpy as np

from support.faults import rmse

FAULTS = {
    "wild": lambda values: 40 * np.abs(values).max() * np.cos(np.arange(len(values))),
    "sentinel": lambda values: -9999.0,
    "zero": lambda values: 0.0,
    "stuck": lambda values: values[0],
    "unit": lambda values: values * 1000,
    "small unit": lambda values: values / 1000,
}


def plant(data, column, kind, rows):
    """The data with one of `FAULTS` on some rows of a column, or with NaN there if `kind` is None."""
    values = data[column].to_numpy(float, copy=True)
    values[rows] = np.nan if kind is None else FAULTS[kind](values[rows])
    return data.assign(**{column: values})


def cost_of_fault(data, column, kind, rows, build):
    """Each expert's RMSE with the fault, over that with NaN in its place. The first column is the target."""
    faulty, blank = (build(plant(data, column, each, rows)) for each in (kind, None))
    return faulty.apply(rmse, y=data.iloc[:, 0]) / blank.apply(rmse, y=data.iloc[:, 0])
