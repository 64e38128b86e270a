"""Prior sensitivity, by reweighting the draws.

Every prior is a standard normal on some scale. Raising one parameter's to a power of 1/2 doubles
its variance there, and a power of 2 halves it. The draws then take the weight prior^(power - 1).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import SERIAL, Runner, in_blocks, joined
from ocdlab.core.arrays import Arrays, Floats, floats
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model
from ocdlab.fitting.estimates import CohortFit
from ocdlab.fitting.findings import FOUND, summarised
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.scoring import Units
from ocdlab.workflows.fit.effects import judged
from ocdlab.workflows.fit.population import Population
from ocdlab.workflows.measures import keys_of

POWERS = {"wider": 0.5, "narrower": 2.0}
MIN_EFFECTIVE = 100  # draws, below which reweighting says nothing
_BLOCK = 50
_COLUMNS = ["parameter", "term", "prior", "change", "estimate", "low_95", "high_95", "verdict"]


def of_effects(population: Population, effects: pd.DataFrame, model: Model) -> pd.DataFrame | None:
    """The effects in the findings under each changed prior, and whether their verdict `moved`."""
    draws = population.draws[..., effects.index]
    shown = effects["parameter"].isin(model.of_interest) | (effects["verdict"] == FOUND)
    tables = []
    for prior, change, weights in _reweightings(population.log_priors):
        again = judged(effects.assign(**summarised(draws, weights)), model)
        moved = again["verdict"] != effects["verdict"]
        table = again.assign(prior=prior, change=change)[_COLUMNS]
        table = table.assign(moved=moved, effective_draws=round(_effective(weights)))
        tables.append(table[shown | moved])
    return pd.concat(tables).sort_index(kind="stable", ignore_index=True) if tables else None


def of_people(fit: CohortFit, people: Sequence[Choices], runner: Runner) -> pd.DataFrame | None:
    """For each visit's own posterior: the `lowest` and `highest` median under those changes."""
    fit = fit.unpooled or fit
    if fit.draws is None:
        return None
    rows = fit.fitted_rows.tolist()
    people = [people[row] for row in rows]
    visits = [
        (Units.of(fit.model, [person]), fit.draws[row])
        for person, row in zip(people, rows, strict=True)
    ]
    here = Runner(runner.workers).for_python(len(people)) or SERIAL  # quicker done than saved
    medians = joined(here.map(partial(_medians, fit.model), in_blocks(visits, _BLOCK)))
    parameters = pd.DataFrame({"parameter": list(fit.model.of_interest)})
    return keys_of(people).merge(parameters, how="cross").assign(**medians)


def _medians(model: Model, visits: Sequence[tuple[Units, Floats]]) -> Arrays:
    """By visit, and then by quantity of interest."""
    rows = []
    for units, draws in visits:
        points = floats(draws.reshape(-1, len(model.free)))
        scores = NormalScale(model, units).scores(points)
        log_priors = dict(zip(model.free_names, -(scores.T**2) / 2, strict=True))
        changed = [weights for *_, weights in _reweightings(log_priors)]
        weights = np.array([np.ones(len(points)), *changed])
        values = model.quantities(points)
        for name in model.of_interest:
            order = np.argsort(values[name])
            below = weights[:, order].cumsum(axis=1)
            medians = values[name][order[(below < below[:, -1:] / 2).sum(axis=1)]]
            rows.append((medians[0], medians.min(), medians.max()))
    return dict(zip(("estimate", "lowest", "highest"), np.reshape(rows, (-1, 3)).T, strict=True))


def _reweightings(log_priors: Mapping[str, Floats]) -> Iterator[tuple[str, str, Floats]]:
    for name, log_prior in log_priors.items():
        for change, power in POWERS.items():
            log_weights = (power - 1) * log_prior.ravel()
            weights = np.exp(log_weights - log_weights.max())
            # Truncated, so that no single draw can take over.
            weights = np.minimum(weights, weights.mean() * np.sqrt(len(weights)))
            if _effective(weights) >= MIN_EFFECTIVE:
                yield name, change, weights


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))
