"""The options that a mixture learns under."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

from mixture._base.arguments import Limits, read_limits
from mixture._base.holidays import plain_holidays
from mixture._base.losses import Function, Loss, read_loss
from mixture._base.timing import Timing, read_schedule
from mixture._inputs.vetting import Vetting
from mixture.rules import Auto, Rule, read_rule


@dataclass(frozen=True)
class Settings:
    """A mixture's options, checked. Each field is named as the argument that sets it, in saved files too."""

    model: Rule
    loss: Loss
    gradient: bool
    prior: Any
    schedule: Timing | None  # None leaves it to the first rows
    screen: bool
    limits: Limits
    holidays: str | list[str] | None  # None leaves them to the experts
    smoothing: tuple[float, ...] | None = None  # bandwidths, for experts that give quantiles

    @property
    def vetting(self) -> Vetting:
        """How strictly columns are taken. A rule with free weights may regress on any feature."""
        return Vetting.of(self.loss, doubts=self.screen and self.model.convex)

    @classmethod
    def read(
        cls,
        model: str | Rule = "MLpol",
        loss: str | Function | Loss = "square",
        *,
        tau: float | None = None,
        gradient: bool = True,
        prior: Any = None,
        schedule: Timing | str | None = None,
        screen: bool = True,
        limits: Any = None,
        holidays: Any = None,
    ) -> Settings:
        """Settings from the arguments of `Mixture`."""
        rule, loss = read_rule(model), read_loss(loss, tau)
        rule.check(loss)
        if schedule is not None:
            schedule = read_schedule(schedule)
        return cls(
            rule,
            loss,
            bool(gradient),
            copy.deepcopy(prior),
            schedule,
            bool(screen),
            read_limits(limits),
            plain_holidays(holidays),
        )

    @property
    def screens(self) -> bool:
        """Whether faulty values are set aside."""
        return self.screen and not (isinstance(self.model, Auto) and not self.model.screen)
