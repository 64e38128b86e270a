"""Whether draws can be trusted: rank-normalised split R-hat and effective sample sizes.

The method is that of Vehtari et al. 2021, doi:10.1214/20-BA1221. It is compiled here, and tested
against ArviZ, because a cohort has tens of thousands of quantities to check.
"""

import functools
import math

import numpy as np
from scipy import special

from ocdlab.compute.jit import inline, kernel
from ocdlab.core.arrays import Bools, Floats, Ints, floats, ints
from ocdlab.fitting.estimates import NOT_CONVERGED, OK

CHAINS = 4
MAX_R_HAT = 1.01
MIN_ESS = 400
_TAIL = 0.05
_NO_VARIANCE = 1e-20
_BULK, _LOWER, _UPPER, _FOLDED = range(4)  # the views of a series that are checked


def diagnostics(draws: Floats, rearranged: Ints | None = None) -> tuple[Floats, Floats]:
    """R-hat and effective sample size of draws (chains, an even number of draws, quantities).

    R-hat is the larger of the draws' and their distances' from the median. The size is the least
    of the bulk's and those of the 5% and 95% quantiles.

    rearranged: another order of all the draws, in which R-hat is taken too.
    """
    series = floats(draws.reshape(-1, draws.shape[2]).T)
    order = series.argsort(axis=1)
    scores = _normal_scores(series.shape[1])
    also = ints([] if rearranged is None else rearranged)
    return _diagnostics(series, order, 2 * len(draws), scores, also)


def converged(r_hats: Floats, sizes: Floats) -> Bools:
    return (r_hats <= MAX_R_HAT) & (sizes >= MIN_ESS)


def convergence_status(r_hats: Floats, sizes: Floats) -> list[str]:
    return [OK if each else NOT_CONVERGED for each in converged(r_hats, sizes)]


@functools.lru_cache(maxsize=16)
def _normal_scores(n: int) -> Floats:
    """For the ranks 1, 1.5, 2, ... n, as ties share their mean rank."""
    return special.ndtri((np.arange(2, 2 * n + 1) / 2 - 3 / 8) / (n + 1 / 4))


@kernel
def _diagnostics(
    series: Floats, orders: Ints, n_halves: int, scores: Floats, rearranged: Ints
) -> tuple[Floats, Floats]:
    n = series.shape[1]
    r_hats = np.empty(len(series))
    sizes = np.empty(len(series))
    work = np.empty(n)
    other = np.empty(len(rearranged))
    distances = np.empty(n)
    for index in range(len(series)):
        values = series[index]
        order = orders[index]
        r_hats[index] = 0.0
        sizes[index] = math.inf
        for view in range(_FOLDED + 1):
            if view == _FOLDED:
                order = _fold(distances, values, order)
                values = distances
            if view in (_BULK, _FOLDED):
                _rank_normalise(work, values, order, scores)
                for draw in range(len(other)):
                    other[draw] = work[rearranged[draw]]
                if len(other):
                    r_hats[index] = max(r_hats[index], _r_hat(*_variances(other, n_halves)))
            else:
                quantile = values[order[int((_TAIL if view == _LOWER else 1 - _TAIL) * (n - 1))]]
                for draw in range(n):
                    work[draw] = values[draw] <= quantile
            within, pooled = _variances(work, n_halves)
            if view in (_BULK, _FOLDED):
                r_hats[index] = max(r_hats[index], _r_hat(within, pooled))
            if view != _FOLDED and pooled > _NO_VARIANCE:
                sizes[index] = min(sizes[index], _effective_size(work, n_halves, within, pooled))
    return r_hats, sizes


@inline
def _r_hat(within: float, pooled: float) -> float:
    return math.sqrt(pooled / within) if within > _NO_VARIANCE else math.inf


@inline
def _rank_normalise(out: Floats, values: Floats, order: Ints, scores: Floats) -> None:
    first = 0
    while first < len(order):
        last = first
        while last + 1 < len(order) and values[order[last + 1]] == values[order[first]]:
            last += 1
        for tied in range(first, last + 1):
            out[order[tied]] = scores[first + last]
        first = last + 1


@inline
def _fold(distances: Floats, values: Floats, order: Ints) -> Ints:
    """Fill in the distances from the median, and give their order by merging the two halves."""
    n = len(order)
    below = n // 2 - 1
    above = n // 2
    median = (values[order[below]] + values[order[above]]) / 2
    for draw in range(n):
        distances[draw] = abs(values[draw] - median)
    merged = np.empty(n, np.int64)
    for place in range(n):
        if above == n or (below >= 0 and distances[order[below]] <= distances[order[above]]):
            merged[place] = order[below]
            below -= 1
        else:
            merged[place] = order[above]
            above += 1
    return merged


@inline
def _variances(series: Floats, n_chains: int) -> tuple[float, float]:
    """The variance within chains, and the pooled one. Each chain is centred in place."""
    length = len(series) // n_chains
    means = 0.0
    squared_means = 0.0
    for chain in range(n_chains):
        own = series[chain * length : (chain + 1) * length]
        mean = own.sum() / length
        for draw in range(length):
            own[draw] -= mean
        means += mean
        squared_means += mean**2
    between = (squared_means - means**2 / n_chains) / (n_chains - 1)
    biased = _autocovariance(series, n_chains, 0)
    return biased * length / (length - 1), biased + between


@inline
def _autocovariance(centred: Floats, n_chains: int, lag: int) -> float:
    length = len(centred) // n_chains
    total = 0.0
    for chain in range(n_chains):
        own = centred[chain * length : (chain + 1) * length]
        total += np.dot(own[: length - lag], own[lag:])
    return total / len(centred)


@inline
def _effective_size(series: Floats, n_chains: int, within: float, pooled: float) -> float:
    """Of centred chains, by Geyer's initial monotone sequence of sums of two autocorrelations."""
    time = -1.0
    previous = math.inf
    for lag in range(0, len(series) // n_chains - 3, 2):
        even = 1 - (within - _autocovariance(series, n_chains, lag)) / pooled if lag else 1.0
        odd = 1 - (within - _autocovariance(series, n_chains, lag + 1)) / pooled
        if even + odd <= 0:
            time += max(even, 0.0)
            break
        previous = min(previous, even + odd)
        time += 2 * previous
    return len(series) / max(time, 1 / math.log10(len(series)))
