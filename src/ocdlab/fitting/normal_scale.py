"""The scale on which posteriors are sampled, and on which the hierarchy's population is normal."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ocdlab.compute.jit import kernel
from ocdlab.core.arrays import Floats, floats
from ocdlab.core.model import Model
from ocdlab.core.parameters import Parameter
from ocdlab.core.priors import Prior
from ocdlab.fitting.scoring import Units

LIMIT = 7.0  # of z
_KNOTS = np.linspace(-LIMIT, LIMIT, 4097)
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@dataclass(frozen=True, eq=False)
class NormalScale:
    """z is the normal score of a value's quantile in its prior. Arrays have the shape (..., k).

    A log-uniform prior gives way to the log-normal with the same mean and SD of the logarithm, so
    that the population is log-normal and a ridge between two such parameters stays straight.
    """

    model: Model
    units: Units

    def values(self, z: Floats) -> Floats:
        """In the file's units."""
        return _looked_up(self._tables, z)

    def shares(self, z: Floats) -> Floats:
        """The share of each prior that lies below the value."""
        tables = [_shares(each.prior, _smoothed(each)) for each in self.model.free]
        return _looked_up(np.array(tables), z)

    def scores(self, values: Floats) -> Floats:
        """The reverse of `values`."""
        flat = floats(values).reshape(-1, values.shape[-1])
        return _inverted(self._tables, flat).reshape(values.shape)

    def log_prior(self, z: Floats) -> Floats:
        """The density of z under the priors themselves, as they hold for one person alone."""
        density = -np.einsum("...k,...k->...", z, z) / 2 - z.shape[-1] * _LOG_ROOT_TWO_PI
        for index, each in enumerate(self.model.free):
            if each.prior.family == "loguniform":
                low, high, ratios = _log_uniform_ratios(each.prior, _smoothed(each))
                column = z[..., index]
                place = (column.clip(low, high) + LIMIT) / (_KNOTS[1] - _KNOTS[0]) + 0.5
                ratio = ratios[place.astype(int)]
                density += np.where((low <= column) & (column <= high), ratio, -np.inf)
        return density

    @functools.cached_property
    def _tables(self) -> Floats:
        """Each parameter's values at the knots. Looking them up is far faster than a quantile."""
        unitless = np.array([_table(_smoothed(each)) for each in self.model.free])
        return floats(self.units.in_file(unitless.T).T)


@functools.lru_cache(maxsize=256)
def _smoothed(parameter: Parameter) -> Prior:
    """It ends at the prior's top where the parameter has a legal limit, as a learning rate has."""
    prior = parameter.prior
    if prior.family != "loguniform":
        return prior
    low = math.log(prior.low)
    high = math.log(prior.high)
    top = prior.high if math.isfinite(parameter.high) else math.inf
    return Prior("lognormal", (low + high) / 2, (high - low) / 12**0.5, parameter.low, top)


@functools.lru_cache(maxsize=256)
def _table(prior: Prior) -> Floats:
    return prior.quantile(special.ndtr(_KNOTS))


@functools.lru_cache(maxsize=256)
def _shares(prior: Prior, smooth: Prior) -> Floats:
    return prior.cdf(_table(smooth))


@functools.lru_cache(maxsize=256)
def _log_uniform_ratios(prior: Prior, smooth: Prior) -> tuple[float, float, Floats]:
    """The range of z that the prior allows, and its log density over the smooth one's by knot."""
    values = _table(smooth)
    low, high = np.interp([prior.low, prior.high], values, _KNOTS)
    cut = math.log(smooth.mass / prior.mass)
    return low, high, prior.log_density(values) - smooth.log_density(values) + cut


def _looked_up(tables: Floats, z: Floats) -> Floats:
    return _interpolated(tables, floats(z).reshape(-1, z.shape[-1])).reshape(z.shape)


@kernel
def _interpolated(tables: Floats, z: Floats) -> Floats:
    """By the parabola through the three nearest knots, so that curvatures come out right too."""
    values = np.empty_like(z)
    last = tables.shape[1] - 1
    for row in range(len(z)):
        for column in range(z.shape[1]):
            score = z[row, column]
            place = (min(score, LIMIT) + LIMIT) * (last / (2 * LIMIT)) if score > -LIMIT else 0.0
            knot = min(max(int(place + 0.5), 1), last - 1)
            below = tables[column, knot - 1]
            middle = tables[column, knot]
            above = tables[column, knot + 1]
            offset = place - knot
            value = middle + offset * (above - below + offset * (above + below - 2 * middle)) / 2
            values[row, column] = min(max(value, below), above)
    return values


@kernel
def _inverted(tables: Floats, values: Floats) -> Floats:
    """As `np.interp`, five times as fast: all values are bisected in step, without branches."""
    z = np.empty_like(values)
    n_steps = tables.shape[1] - 1  # a power of 2
    for column in range(values.shape[1]):
        table = tables[column]
        knots = np.zeros(len(values), np.int64)
        stride = n_steps // 2
        while stride:
            for row in range(len(values)):
                knots[row] += stride * (table[knots[row] + stride] <= values[row, column])
            stride //= 2
        for row, knot in enumerate(knots):
            rise = max(table[knot + 1] - table[knot], 1e-300)
            offset = min(max((values[row, column] - table[knot]) / rise, 0.0), 1.0)
            z[row, column] = (knot + offset) * (2 * LIMIT / n_steps) - LIMIT
    return z
