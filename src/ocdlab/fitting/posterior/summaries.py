"""From posterior draws to the rows of estimates.csv."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ocdlab.core.arrays import Arrays, Floats
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model, Scorer
from ocdlab.fitting.estimates import PRECISION, CohortFit, by_parameter, estimates_table, fittable
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.posterior.convergence import convergence_status

QUANTILES = (0.5, 0.05, 0.95)


def summary(scale: NormalScale, score: Scorer, z: Floats) -> Arrays:
    """Of one visit's draws (chains, draws, k)."""
    model = scale.model
    draws = scale.values(z)
    quantities = np.array(list(model.quantities(draws).values())).reshape(-1, z[..., 0].size)
    quantiles = _quantiles(quantities)
    medians = quantiles[: len(model.free), 0]
    unitless = scale.units.unitless(medians)
    log_likelihood = score(medians[None])[0]
    log_prior = sum(p.prior.log_density(x) for p, x in zip(model.free, unitless, strict=True))
    shares = scale.shares(z).reshape(-1, len(model.free)).T.copy()
    return {
        "draws": draws.astype(PRECISION),
        "quantiles": quantiles,
        "p_positive": (quantities > 0).mean(axis=1),
        "log_likelihood": log_likelihood,
        "log_posterior": log_likelihood + log_prior,
        # A prior's own quantiles have mean 1/2 and variance 1/12.
        "contraction": 1 - 12 * shares.var(axis=1),
        "shift": (shares.mean(axis=1) - 0.5) * 12**0.5,
    }


def _quantiles(rows: Floats) -> Floats:
    """As `np.quantile`, which takes four times as long as the sort."""
    ordered = np.sort(rows)
    below, weight = np.divmod(np.multiply(QUANTILES, rows.shape[1] - 1), 1)
    lower = ordered[:, below.astype(int)]
    quantiles = lower + weight * (ordered[:, below.astype(int) + 1] - lower)
    return np.where(np.isnan(ordered[:, -1:]), np.nan, quantiles)


def summarise(model: Model, method: str, people: Sequence[Choices], found: Arrays) -> CohortFit:
    """`found` has each fittable visit's `summary`, `log_evidence`, `r_hat` and `ess`."""
    columns = {}
    for index, name in enumerate([*model.free_names, *(each.name for each in model.derived)]):
        for place, suffix in enumerate(("", "_low", "_high")):
            columns[name + suffix] = found["quantiles"][:, index, place]
        if name in model.contrasts:
            columns[f"{name}_p_positive"] = found["p_positive"][:, index]
    columns |= {name: found[name] for name in ("log_likelihood", "log_posterior", "log_evidence")}
    columns |= by_parameter(model, "contraction", found["contraction"])
    columns |= by_parameter(model, "shift", found["shift"])
    columns |= {name: found[name] for name in ("r_hat", "ess")}
    status = convergence_status(found["r_hat"], found["ess"])
    estimates = estimates_table(model, people, {**columns, "status": status})
    draws: Any = np.full((len(people), *found["draws"].shape[1:]), np.nan, PRECISION)
    draws[fittable(model, people)] = found["draws"]
    draws[estimates["log_likelihood"].isna()] = np.nan
    return CohortFit(model, method, estimates, draws)
