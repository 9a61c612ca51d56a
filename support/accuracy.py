"""Errors of the rules on the real panels."""

import warnings

import pandas as pd

from mixture import Mixture
from support.data import SHARED


def rmse(y, experts, model, **options):
    return Mixture(y, experts, model, **options).loss ** 0.5


def ratios(real, models):
    """RMSE over MLpol's, as panels × models."""
    errors = pd.DataFrame(
        [
            [rmse(y, experts, model, schedule=schedule) for model in ["MLpol", *models]]
            for _, y, experts, schedule in real
        ],
        [name for name, *_ in real],
    )
    return errors.div(errors.pop(0), axis=0).set_axis(models, axis=1)


def weekly_context(index):
    """The temperature and the week of the year on the rows of the weekly panel."""
    import rdata

    with warnings.catch_warnings(action="ignore"):
        weeks = rdata.read_rda(SHARED / "data" / "load" / "electric_load.RData")["electric_load"]
    return weeks[["Temp", "NumWeek"]].tail(len(index)).set_axis(index)
