"""Posterior draws in the layout that ArviZ opens, and back."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ocdlab.core.arrays import Floats, floats
from ocdlab.core.choices import Choices
from ocdlab.fitting.estimates import PRECISION, CohortFit
from ocdlab.fitting.pointwise import stretch_ends, stretch_log_likelihoods

FORMAT_VERSION = 1
_SCORED_DRAWS = 100  # of each chain, in the group log_likelihood


def draws_tree(
    fit: CohortFit, people: Sequence[Choices] | None = None, pointwise: bool = False
) -> xr.DataTree:
    """The group `posterior`, along `person`: each visit that was fitted.

    A hierarchy adds the variable `population`, along `term`. It is a group of its own where it was
    sampled apart from the people's draws. `people` adds the group `log_likelihood`, of each tenth
    of a visit or, if `pointwise`, of each trial.
    """
    assert fit.draws is not None
    fitted = np.flatnonzero(~np.isnan(fit.draws[:, 0, 0, 0]))
    values = fit.model.quantities(np.moveaxis(fit.draws[fitted], 0, 2))
    who = fit.estimates.iloc[fitted][["participant", "visit"]]
    dimensions = ("chain", "draw", "person")
    posterior = xr.Dataset(
        {name: (dimensions, each.astype(PRECISION, order="C")) for name, each in values.items()},
        {
            **_numbered(*fit.draws.shape[1:3]),
            "person": (who["participant"] + (" " + who["visit"]).str.rstrip()).tolist(),
            **{name: ("person", column.tolist()) for name, column in who.items()},
        },
        {"model": fit.model.name, "method": fit.method, "format_version": FORMAT_VERSION},
    )
    groups = {"posterior": posterior}
    if fit.population is not None and fit.population_draws is not None:
        terms = (fit.population["parameter"] + ": " + fit.population["term"]).tolist()
        population = xr.Dataset(
            {"population": (("chain", "draw", "term"), fit.population_draws)},
            {**_numbered(*fit.population_draws.shape[:2]), "term": terms},
        )
        if fit.method == "hierarchical":
            groups["posterior"] = posterior.assign(population)
        else:
            groups["population"] = population
    if people is not None:
        scored = [people[row] for row in fitted.tolist()]
        groups["log_likelihood"] = _log_likelihood(fit, scored, fit.draws[fitted], pointwise)
    return xr.DataTree.from_dict(groups)


def draws_of(tree: xr.DataTree, names: Sequence[str], keys: pd.DataFrame) -> Floats:
    """Those parameters' draws (keys, chains, draws, names); NaN for a visit that has none."""
    posterior = tree["posterior"].to_dataset()
    saved = pd.MultiIndex.from_arrays([posterior[name].values for name in keys])
    rows = saved.get_indexer(pd.MultiIndex.from_frame(keys))
    values = np.stack([posterior[name].values for name in names], axis=-1)
    draws = np.moveaxis(values, 2, 0)[rows].astype(PRECISION)
    draws[rows < 0] = np.nan
    return draws


def file_names(models: Iterable[str]) -> dict[str, str]:
    """Each model's file, with a name that any file system takes and tells from the others."""
    files: dict[str, str] = {}
    for model in models:
        name = "draws-" + re.sub(r"[^\w-]", "_", model)
        while f"{name}.nc".lower() in map(str.lower, files.values()):
            name += "_"
        files[model] = f"{name}.nc"
    return files


def _numbered(chains: int, draws: int) -> dict[str, range]:
    return {"chain": range(chains), "draw": range(draws)}


def _log_likelihood(
    fit: CohortFit, people: Sequence[Choices], draws: Floats, pointwise: bool
) -> xr.Dataset:
    """Of evenly spaced draws, which keep their numbers. Stretches without a choice are left out."""
    chains, length, k = draws.shape[1:]
    kept = np.arange(0, length, max(length // _SCORED_DRAWS, 1))
    scores = []
    labels = []
    for person, own in zip(people, draws, strict=True):
        ends = stretch_ends(person, pointwise)
        points = floats(own[:, kept].reshape(-1, k))
        scores.append(stretch_log_likelihoods(fit.model, person, points, ends).astype(PRECISION))
        labels += [(person.participant, person.visit, end // person.steps) for end in ends]
    values = np.concatenate(scores, axis=1).reshape(chains, len(kept), -1)
    about = pd.DataFrame(labels, columns=["participant", "visit", "last_trial"])
    return xr.Dataset(
        {"choices": (("chain", "draw", "observation"), values)},
        {
            "chain": range(chains),
            "draw": kept,
            "observation": range(len(about)),
            **{name: ("observation", column.tolist()) for name, column in about.items()},
        },
    )
