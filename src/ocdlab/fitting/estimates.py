"""The result of fitting one model to a cohort, and the rows of estimates.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocdlab.core.arrays import Bools, Floats, Ints
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model

OK, NOT_CONVERGED = "ok", "not converged"
PRECISION = np.float32  # of draws: far finer than the error of sampling, at half the size


@dataclass(frozen=True, eq=False)
class CohortFit:
    """`estimates` has a row for each person given, in their order.

    draws: (people, chains, draws, free parameters), in `PRECISION`; NaN for those not fitted.
    population, population_draws: the hierarchy's summaries, and draws (chains, draws, rows).
    unpooled: beside a hierarchy, everyone's own posterior. Only these may feed further tests.
    """

    model: Model
    method: str
    estimates: pd.DataFrame
    draws: Floats | None = None
    population: pd.DataFrame | None = None
    population_draws: Floats | None = None
    unpooled: "CohortFit | None" = None

    @property
    def independent(self) -> pd.DataFrame:
        """Estimates that each depend on one visit's trials alone."""
        return (self.unpooled or self).estimates

    @property
    def points(self) -> Floats:
        return self.estimates[self.model.free_names].to_numpy(float)

    @property
    def fitted_rows(self) -> Ints:
        """Those of the people who could be fitted."""
        return np.flatnonzero(~np.isnan(self.points).any(axis=1))


def why_not_fitted(model: Model, person: Choices) -> str:
    """Empty for someone who can be fitted."""
    if person.n_choices <= len(model.free):
        return f"not fitted: {person.n_choices} choices for {len(model.free)} parameters"
    return ""


def fittable(model: Model, people: Sequence[Choices]) -> Bools:
    return np.array([not why_not_fitted(model, each) for each in people])


def estimates_table(
    model: Model, people: Sequence[Choices], columns: Mapping[str, Any]
) -> pd.DataFrame:
    """`columns` hold a value for each person who could be fitted; the others get a status."""
    reasons = pd.Series([why_not_fitted(model, each) for each in people])
    fitted = pd.DataFrame({"status": OK, **columns}, index=np.flatnonzero(reasons == ""))
    diverged = ~np.isfinite(fitted.get("log_evidence", fitted["log_likelihood"]))
    reasons[fitted.index[diverged]] = "not fitted: no parameter values can produce these choices"
    fitted = fitted[~diverged].reindex(reasons.index)
    who = {
        "participant": [each.participant for each in people],
        "visit": [each.visit for each in people],
        "model": model.name,
        "n_trials": [each.n_trials for each in people],
        "n_missed": [each.n_missed for each in people],
    }
    status = fitted.pop("status").fillna(reasons).astype(str)
    return pd.concat([pd.DataFrame(who), fitted, status], axis=1)


def by_parameter(model: Model, suffix: str, values: Floats) -> dict[str, Floats]:
    return {f"{name}_{suffix}": values[:, index] for index, name in enumerate(model.free_names)}
