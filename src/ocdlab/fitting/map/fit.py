"""Maximum a posteriori estimates, under each parameter's `map_prior`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ocdlab.core.arrays import Arrays, Floats, Ints
from ocdlab.core.choices import Choices
from ocdlab.core.errors import InputError
from ocdlab.core.model import Model
from ocdlab.core.seeds import generator
from ocdlab.fitting.map.axes import Axis
from ocdlab.fitting.map.narrow_peaks import may_hide_peaks, probes, steep_values
from ocdlab.fitting.map.newton import Objective, covariances
from ocdlab.fitting.map.search import Peaks, find_peaks
from ocdlab.fitting.scoring import Likelihoods, Units

_WIDENING = 10  # a MAP prior allows far lower temperatures than the posterior's
_AGREEING_SEARCHES = 4
_MAX_SEARCHES = 12
_AGREEMENT = 0.05  # log units
_FAR = 0.15  # on the axes


def require_bounded_priors(model: Model) -> None:
    for each in model.free:
        ends = np.array([each.map_prior.low, each.map_prior.high])
        if np.isposinf(each.map_prior.log_density(ends[np.isfinite(ends)])).any():
            raise InputError(
                f"The prior {each.map_prior} of {each.name} is infinite at a bound, so there is no "
                "MAP estimate. Give it shapes of 1 or more, or use --method posterior."
            )


def fit_map(
    model: Model, seed: int, narrow_peaks: bool, job: tuple[Sequence[Choices], Floats]
) -> Arrays:
    """Fit a block of people. The job also holds points (people, n, k) that must not be beaten."""
    people, rivals = job
    everyone = np.arange(len(people))
    axes = [Axis(each) for each in model.free]
    likelihoods = Likelihoods(model, people)
    units = [Units.of(model, [each]) for each in people]
    scales = np.array([each.scale for each in units])

    def log_posterior(owner: Ints, points: Floats) -> Floats:
        priors = sum(axis.prior.log_density(points[..., i]) for i, axis in enumerate(axes))
        return np.fmax(likelihoods(owner, points) + priors, -np.inf)

    def place(round_: int, owner: Ints, cube: Floats) -> Floats:
        toward_prior = 1.0 if round_ % 2 else 0.5
        columns = [
            axis.sample(cube[:, i], scales[owner, i], toward_prior) for i, axis in enumerate(axes)
        ]
        return np.stack(columns, axis=-1)

    objective = Objective(
        lambda owner, at: log_posterior(owner, _values(axes, at)),
        np.array([axis.low for axis in axes]),
        np.array([axis.high for axis in axes]),
    )
    peaks = find_peaks(objective, place, len(people), seed)
    if narrow_peaks:
        chance = np.array([each.chance for each in people])
        _add_narrow_peaks(peaks, model, axes, units, chance, seed)
    if rivals.size:
        peaks.ascend_from(everyone, _coordinates(axes, rivals))
    # Rivals compete as they are too, since the way through the coordinates rounds them.
    finalists = np.concatenate([_on_bounds(axes, _values(axes, peaks.best(1))), rivals], axis=1)
    densities = log_posterior(everyone, finalists)
    best = finalists[everyone, densities.argmax(axis=1)]
    likelihood = replace(objective, log_density=lambda who, at: likelihoods(who, _values(axes, at)))
    prior_sd = np.sqrt([axis.prior_variance for axis in axes])
    spread = covariances(likelihood, everyone, peaks.best(1)[:, 0], prior_sd)
    return {
        "point": best,
        "log_likelihood": likelihoods(everyone, best[:, None])[:, 0],
        "log_posterior": densities.max(axis=1),
        "contraction": 1 - np.diagonal(spread, 0, 1, 2) / prior_sd**2,
    }


def _add_narrow_peaks(
    peaks: Peaks, model: Model, axes: list[Axis], units: Sequence[Units], chance: Floats, seed: int
) -> None:
    """Where there may be any, search for them until enough searches end on the best peak."""

    def place(own: Units, cube: Floats) -> Floats:
        return _coordinates(axes, own.in_file(steep_values(model, cube, _WIDENING)))

    unitless = steep_values(model, probes(len(axes)))
    probed = _coordinates(axes, np.array([own.in_file(unitless) for own in units]))
    densities = peaks.objective.log_density(np.arange(len(units)), probed)
    suspects = may_hide_peaks(densities, len(axes), peaks.densities.max(axis=1), chance)
    for person in np.flatnonzero(suspects).tolist():
        rng = generator(seed, "narrow peaks")
        reached = []
        for _ in range(_MAX_SEARCHES):
            reached.append(peaks.search_narrow(person, partial(place, units[person]), rng))
            agreeing = np.sum(reached >= peaks.densities[person].max() - _AGREEMENT)
            if agreeing >= _AGREEING_SEARCHES or not peaks.has_rival(person, _FAR):
                break


def _values(axes: list[Axis], coordinates: Floats) -> Floats:
    return np.stack([axis.value(coordinates[..., i]) for i, axis in enumerate(axes)], axis=-1)


def _coordinates(axes: list[Axis], values: Floats) -> Floats:
    columns = [
        axis.coordinate(values[..., i].clip(axis.bottom, axis.top)) for i, axis in enumerate(axes)
    ]
    return np.stack(columns, axis=-1)


def _on_bounds(axes: list[Axis], points: Floats) -> Floats:
    """Values that miss a bound only by rounding are put on it."""
    for bounds in np.array([[axis.bottom, axis.top] for axis in axes]).T:
        points = np.where(abs(points - bounds) < 1e-15 * (1 + abs(bounds)), bounds, points)
    return points
