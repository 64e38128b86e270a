"""The hierarchy with each visit's log likelihood replaced by a quadratic, its site.

    z_v = x_v B + offset_i + deviation_v         log likelihood(z_v) = h_v'z_v - z_v'P_v z_v / 2

Offsets and deviations are normal, so they integrate out in closed form. If nobody came twice there
are no offsets. Kernels take WIDTH populations at once: `coefficients` (predictors, k, WIDTH), and
upper triangular `factors` (levels, k, k, WIDTH) of the covariance of offsets, then deviations.
Visits are sorted by person, whose first visits are `edges`.
"""

import numpy as np

from ocdlab.compute.borrowing import borrowed, keep_alive
from ocdlab.compute.jit import inline, kernel
from ocdlab.compute.lanes import WIDTH, Lanes, empty_rows, load, spread, store
from ocdlab.core.arrays import Floats, Ints
from ocdlab.fitting.hierarchy.algebra import (
    colour,
    condition,
    couple,
    integrate,
    new_conditional,
    whiten,
)


@kernel
def log_marginal(
    x: Floats, edges: Ints, precisions: Floats, pulls: Floats, coefficients: Floats, factors: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log likelihood of the population, and its gradients by coefficient and by covariance."""
    levels, k = factors.shape[:2]
    most = _most_visits(edges)
    by_coefficient = np.zeros(coefficients.shape)
    by_covariance = np.zeros(factors.shape)
    owner = new_conditional(k)
    given = borrowed(owner)
    precision = empty_rows((most + 1) * k * k).reshape(most + 1, k * k, WIDTH)  # last: the person's
    pull = empty_rows((most + 1) * k).reshape(most + 1, k, WIDTH)
    mean = empty_rows(k)
    total = spread(0.0)
    for person in range(len(edges) - 1):
        first = edges[person]
        count = edges[person + 1] - first
        for own in range(count):
            visit = first + own
            _predict(mean, x[visit], coefficients)
            total += _centred(precision[own], pull[own], precisions[visit], pulls[visit], mean)
            total += condition(given, factors[-1], precision[own], pull[own])
            integrate(given, precision[own], pull[own])
        if levels == 2:
            _add_up(precision[most], precision[:count])
            _add_up(pull[most], pull[:count])
            total += condition(given, factors[0], precision[most], pull[most])
            integrate(given, precision[most], pull[most])
            _add_score(by_covariance[0], precision[most], pull[most])
        for own in range(count):
            if levels == 2:
                # The same offset, seen from this visit alone.
                couple(given, factors[0], precision[own])
                integrate(given, precision[own], pull[own])
            _add_score(by_covariance[-1], precision[own], pull[own])
            for predictor in range(x.shape[1]):
                for i in range(k):
                    row = predictor * k + i
                    score = x[first + own, predictor] * load(pull, own * k + i)
                    store(by_coefficient, row, load(by_coefficient, row) + score)
    keep_alive(owner)
    totals = np.empty(WIDTH)
    store(totals, 0, total)
    return totals, by_coefficient, by_covariance


@kernel
def visit_means(
    x: Floats,
    edges: Ints,
    precisions: Floats,
    pulls: Floats,
    coefficients: Floats,
    factors: Floats,
    scores: Floats,
) -> Floats:
    """x B + offset for each visit, with the offsets at these scores (people, k, WIDTH)."""
    k = factors.shape[1]
    means = np.empty((len(x), k, WIDTH))
    for visit in range(len(x)):
        _predict(means[visit], x[visit], coefficients)
    if len(factors) == 1:
        return means
    most = _most_visits(edges)
    owner = new_conditional(k)
    given = borrowed(owner)
    precision = empty_rows((most + 1) * k * k).reshape(most + 1, k * k, WIDTH)
    pull = empty_rows((most + 1) * k).reshape(most + 1, k, WIDTH)
    offset = empty_rows(k)
    for person in range(len(edges) - 1):
        first = edges[person]
        count = edges[person + 1] - first
        for own in range(count):
            visit = first + own
            _centred(precision[own], pull[own], precisions[visit], pulls[visit], means[visit])
            condition(given, factors[-1], precision[own], pull[own])
            integrate(given, precision[own], pull[own])
        _add_up(precision[most], precision[:count])
        _add_up(pull[most], pull[:count])
        condition(given, factors[0], precision[most], pull[most])
        colour(given, factors[0], scores[person], offset)
        for row in range(first * k, (first + count) * k):
            store(means, row, load(means, row) + load(offset, row % k))
    keep_alive(owner)
    return means


@kernel
def deviations(
    precisions: Floats, pulls: Floats, means: Floats, factor: Floats, source: Floats, reverse: bool
) -> Floats:
    """Each visit's deviation from its mean at the scores `source`, or the reverse of that."""
    k = means.shape[1]
    result = np.empty(means.shape)
    owner = new_conditional(k)
    given = borrowed(owner)
    precision = empty_rows(k * k)
    pull = empty_rows(k)
    for visit in range(len(means)):
        _centred(precision, pull, precisions[visit], pulls[visit], means[visit])
        condition(given, factor, precision, pull)
        if reverse:
            whiten(given, factor, source[visit], result[visit])
        else:
            colour(given, factor, source[visit], result[visit])
    keep_alive(owner)
    return result


@kernel
def site_values(precisions: Floats, pulls: Floats, z: Floats) -> Floats:
    """Each visit's site at its z (visits, k, WIDTH)."""
    k = z.shape[1]
    values = np.empty((len(z), WIDTH))
    precision = empty_rows(k * k)
    pull = empty_rows(k)
    for visit in range(len(z)):
        store(values, visit, _centred(precision, pull, precisions[visit], pulls[visit], z[visit]))
    return values


@inline
def _most_visits(edges: Ints) -> int:
    most = 1
    for person in range(len(edges) - 1):
        most = max(most, edges[person + 1] - edges[person])
    return most


@inline
def _predict(out: Floats, x: Floats, coefficients: Floats) -> None:
    k = len(out)
    for i in range(k):
        mean = spread(0.0)
        for predictor in range(len(x)):
            mean += x[predictor] * load(coefficients, predictor * k + i)
        store(out, i, mean)


@inline
def _centred(
    precision: Floats, pull: Floats, site_precision: Floats, site_pull: Floats, mean: Floats
) -> Lanes:
    """Fill in the site as a function of z - mean, and give its value at the mean."""
    k = len(site_pull)
    value = spread(0.0)
    for i in range(k):
        gradient = spread(site_pull[i])
        for j in range(k):
            store(precision, i * k + j, site_precision[i, j])
            gradient -= site_precision[i, j] * load(mean, j)
        store(pull, i, gradient)
        value += 0.5 * load(mean, i) * (gradient + site_pull[i])
    return value


@inline
def _add_up(out: Floats, parts: Floats) -> None:
    for row in range(len(out)):
        total = spread(0.0)
        for part in range(len(parts)):
            total += load(parts, part * len(out) + row)
        store(out, row, total)


@inline
def _add_score(by_covariance: Floats, precision: Floats, pull: Floats) -> None:
    """The gradient of a normal log density by its covariance. The lower triangle only."""
    k = len(pull)
    for i in range(k):
        for j in range(i + 1):
            score = 0.5 * (load(pull, i) * load(pull, j) - load(precision, i * k + j))
            store(by_covariance, i * k + j, load(by_covariance, i * k + j) + score)
