"""Fitting a model to everyone, by any method."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import Runner, in_blocks, joined
from ocdlab.core.arrays import Bools, Floats, Ints
from ocdlab.core.choices import Choices
from ocdlab.core.errors import InputError, unknown
from ocdlab.core.model import CohortScorer, Model
from ocdlab.fitting.estimates import CohortFit, by_parameter, estimates_table, fittable
from ocdlab.fitting.hierarchy.predictors import Predictors
from ocdlab.fitting.hierarchy.predictors import design as make_design
from ocdlab.fitting.hierarchy.sampler import Cohort, fit_hierarchy
from ocdlab.fitting.map.fit import fit_map, require_bounded_priors
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.posterior.sampler import fit_posterior
from ocdlab.fitting.posterior.summaries import summarise
from ocdlab.fitting.scoring import Units

METHODS = ("map", "posterior", "hierarchical")
_MAP_BLOCK = 32  # people, at most
_POSTERIOR_BLOCK = 8
_MANY_BLOCKS = 100  # beyond which blocks grow instead, as each is sent and saved
_THINNING = 4  # of the unpooled draws, to which the hierarchy's chains jump


def fit_models(
    people: Sequence[Choices],
    models: Sequence[Model],
    method: str,
    *,
    seed: int,
    runner: Runner,
    design: Predictors | None = None,
) -> list[CohortFit]:
    """In the models' order. Smaller ones go first, so that those that nest them can use them."""
    fits: dict[Model, CohortFit] = {}
    for model in sorted(models, key=lambda each: len(each.free)):
        others = list(fits.values())
        fits[model] = fit_cohort(
            people,
            model,
            method,
            seed=seed,
            runner=runner,
            design=design,
            others=others,
            progress=True,
        )
        if np.isnan(fits[model].points).all():
            raise InputError(
                f"The model {model.name!r} cannot produce anyone's choices at any parameter "
                "values. Check it for a division by 0, a logarithm of 0 or a chance of 0."
            )
    return [fits[model] for model in models]


def fit_cohort(
    people: Sequence[Choices],
    model: Model,
    method: str,
    *,
    seed: int,
    runner: Runner,
    design: Predictors | None = None,
    others: Sequence[CohortFit] = (),
    progress: bool = False,
    narrow_peaks: bool = True,
) -> CohortFit:
    """`design` gives the hierarchy its predictors. `others` are fits of the same people: a MAP
    fit ends no lower than those among them that are nested in this model. Without
    `narrow_peaks`, a MAP fit leaves out the search of that name.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    usable = _usable(model, people)
    fitted = list(itertools.compress(people, usable))
    label = f"Fitting {model.name}" if progress else ""
    # A built-in learner's kernels are so quick that much of its time is Python's.
    each = (isinstance(model.scorer, CohortScorer) and runner.for_python(len(fitted))) or runner
    if method == "map":
        require_bounded_priors(model)
        rivals = _nested_optima(model, others, len(people))[usable]
        blocks = _even_blocks(fitted, _MAP_BLOCK), _even_blocks(rivals, _MAP_BLOCK)
        jobs = list(zip(*blocks, strict=True))
        found = joined(each.map(partial(fit_map, model, seed, narrow_peaks), jobs, label))
        columns = {
            **model.quantities(found["point"]),
            "log_likelihood": found["log_likelihood"],
            "log_posterior": found["log_posterior"],
            **by_parameter(model, "contraction", found["contraction"]),
        }
        return CohortFit(model, method, estimates_table(model, people, columns))

    units = Units.of(model, fitted) if method == "hierarchical" else None
    work = partial(fit_posterior, model, seed, units)
    largest = max(_POSTERIOR_BLOCK, len(fitted) // _MANY_BLOCKS)
    found = joined(each.map(work, _even_blocks(fitted, largest), label))
    unpooled = summarise(model, "posterior", people, found)
    if method == "posterior" or np.isinf(found["log_evidence"]).all():
        return unpooled
    possible = np.isfinite(found["log_evidence"])
    cohort = _cohort(model, people, np.flatnonzero(usable)[possible], design)
    thinned = found.pop("draws")[possible, :, ::_THINNING]
    hierarchy = fit_hierarchy(cohort, thinned, seed, runner, label)
    # Those who could not be fitted borrow a row, which their evidence then rules out.
    row = np.maximum(np.cumsum(possible) - 1, 0)
    found |= {name: hierarchy.people.pop(name)[row] for name in list(hierarchy.people)}
    return replace(
        summarise(model, method, people, found),
        population=hierarchy.table,
        population_draws=hierarchy.draws,
        unpooled=unpooled,
    )


def fit_population(
    people: Sequence[Choices],
    model: Model,
    predictors: Predictors | None = None,
    *,
    seed: int,
    runner: Runner,
) -> tuple[pd.DataFrame, Floats]:
    """The hierarchy's population alone, by its fast approximation: a table and its draws."""
    cohort = _cohort(model, people, np.flatnonzero(_usable(model, people)), predictors)
    hierarchy = fit_hierarchy(cohort, None, seed, runner, "")
    return hierarchy.table, hierarchy.draws


def _usable(model: Model, people: Sequence[Choices]) -> Bools:
    if not model.free:
        raise InputError(f"Every parameter of {model.name!r} is set, so there is nothing to fit.")
    usable = fittable(model, people)
    if not usable.any():
        raise InputError(f"Nobody has enough choices to be fitted with {model.name!r}.")
    return usable


def _even_blocks(items: Any, largest: int) -> list[Any]:
    n_blocks = 4 * math.ceil(len(items) / (4 * largest))  # so four cores get even shares
    return in_blocks(items, math.ceil(len(items) / n_blocks))


def _cohort(
    model: Model, people: Sequence[Choices], rows: Ints, predictors: Predictors | None
) -> Cohort:
    if predictors is None:
        participants = pd.Series([each.participant for each in people])
        predictors = make_design(participants, visit=pd.Series([each.visit for each in people]))
    chosen = [people[row] for row in rows.tolist()]
    return Cohort(chosen, NormalScale(model, Units.of(model, chosen)), predictors.among(rows))


def _nested_optima(model: Model, others: Sequence[CohortFit], n_people: int) -> Floats:
    """The nested models' optima as points of this model: (people, nested models, k)."""
    optima = [np.empty((n_people, 0, len(model.free)))]
    middle = [each.map_prior.quantile(np.array(0.5)) for each in model.free]
    for other in others:
        if model.nests(other.model):
            tied = [model.contains[other.model.name][name] for name in model.free_names]
            points = other.estimates[tied].to_numpy(float)
            optima.append(np.where(np.isnan(points), middle, points)[:, None])
    return np.concatenate(optima, axis=1)
