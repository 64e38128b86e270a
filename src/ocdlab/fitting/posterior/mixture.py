"""A mixture of t distributions that learns the shape of a posterior from weighted points.

It is fitted by expectation-maximisation (Cappé et al. 2008, doi:10.1007/s11222-008-9059-x), and
grows by new components where the weights are largest (Raftery and Bao 2010,
doi:10.1111/j.1541-0420.2010.01399.x).
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from ocdlab.compute.jit import kernel
from ocdlab.compute.lanes import WIDTH, empty_rows, load, spread, store, to_lanes
from ocdlab.core.arrays import Floats, Ints, floats

_LEAST_FREEDOM = 9
_EM_STEPS = 3
_EVEN_SHARE = 0.1  # of the draws go to all components alike, so that a small one is still explored
_NEW_SHARE = 0.05
_IDLE = 1.0  # a component that is responsible for fewer points than this is dropped


@dataclass(frozen=True, eq=False)
class Mixture:
    """shares (components,), centres (components, k) and scale matrices (components, k, k)."""

    shares: Floats
    centres: Floats
    scales: Floats

    def __len__(self) -> int:
        return len(self.shares)

    def draw(self, rng: np.random.Generator, n: int) -> Floats:
        """(n, k), in random order."""
        component = np.searchsorted(self.shares.cumsum()[:-1], rng.random(n))
        stretch = np.sqrt(self._freedom / rng.chisquare(self._freedom, n))
        noise = rng.standard_normal((n, self.centres.shape[1]))
        return _placed(noise, component, stretch, self.centres, self._roots)

    def log_density(self, points: Floats) -> Floats:
        densities = self._densities(to_lanes(points)).sum(axis=1)
        return np.log(densities.ravel()[: len(points)] + 1e-300)

    def blended(self, other: "Mixture", share: float) -> "Mixture":
        """With the other's components too, which together get this share."""
        return Mixture(
            np.concatenate([(1 - share) * self.shares, share * other.shares]),
            np.concatenate([self.centres, other.centres]),
            np.concatenate([self.scales, other.scales]),
        )

    def widened(self, factor: float, share: float) -> "Mixture":
        """With a copy of each component that has `factor` times its variance."""
        return self.blended(Mixture(self.shares, self.centres, factor * self.scales), share)

    def grown(self, points: Floats) -> "Mixture":
        """With a new component on each point, shaped like the one that is responsible for it."""
        densities = self._densities(to_lanes(points))
        responsible = densities.argmax(axis=1).ravel()[: len(points)]
        new = Mixture(np.full(len(points), 1 / len(points)), points, self.scales[responsible])
        return self.blended(new, min(_NEW_SHARE * len(points), 0.5))

    def refitted(self, points: Floats, weights: Floats) -> "Mixture":
        """`weights` sum to the sample's effective size."""
        lanes = to_lanes(points)
        padded = np.zeros(len(lanes) * WIDTH)
        padded[: len(weights)] = weights
        mixture = self
        scales = self.scales
        for _ in range(_EM_STEPS):
            moments = _moments(lanes, padded, mixture._densities(lanes), mixture.centres).sum(-1)
            busy = moments[:, -1, -1] >= min(_IDLE, moments[:, -1, -1].max())
            scales = scales[busy]
            mixture = _maximised(moments[busy], mixture.centres[busy], scales)
        shares = (1 - _EVEN_SHARE) * mixture.shares + _EVEN_SHARE / len(mixture)
        return Mixture(shares, mixture.centres, mixture.scales)

    def _densities(self, lanes: Floats) -> Floats:
        """Each component's density times its share: (batches, components, WIDTH)."""
        k = self.centres.shape[1]
        freedom = self._freedom
        peak = math.gamma((freedom + k) / 2) / math.gamma(freedom / 2)
        volume = np.diagonal(self._roots, 0, 1, 2).prod(axis=1) * (freedom * np.pi) ** (k / 2)
        return _t_densities(lanes, self.centres, self._roots, self.shares * peak / volume, freedom)

    @property
    def _freedom(self) -> int:
        """Makes the density's power a whole number."""
        return _LEAST_FREEDOM + (_LEAST_FREEDOM + self.centres.shape[1]) % 2

    @functools.cached_property
    def _roots(self) -> Floats:
        return floats(np.linalg.cholesky(self.scales))


def _maximised(moments: Floats, centres: Floats, old_scales: Floats) -> Mixture:
    """The old shape counts as k + 1 points, which keeps a small component from collapse."""
    k = centres.shape[1]
    counts = moments[:, k, k, None]
    shifts = moments[:, k, :k] / counts
    scatter = moments[:, :k, :k] - counts[..., None] * shifts[:, :, None] * shifts[:, None]
    scales = (scatter + (k + 1) * old_scales) / (counts[..., None] + k + 1) + 1e-12 * np.eye(k)
    return Mixture(counts[:, 0] / counts.sum(), centres + shifts, scales)


@kernel
def _placed(
    noise: Floats, component: Ints, stretch: Floats, centres: Floats, roots: Floats
) -> Floats:
    points = np.empty_like(noise)
    for point in range(len(noise)):
        own = component[point]
        for i in range(noise.shape[1]):
            offset = 0.0
            for j in range(i + 1):
                offset += roots[own, i, j] * noise[point, j]
            points[point, i] = centres[own, i] + stretch[point] * offset
    return points


@kernel
def _t_densities(
    lanes: Floats, centres: Floats, roots: Floats, peaks: Floats, freedom: int
) -> Floats:
    n_components, k = centres.shape
    densities = np.empty((len(lanes), n_components, WIDTH))
    whitened = empty_rows(k)
    for batch in range(len(lanes)):
        for own in range(n_components):
            distance = spread(0.0)
            for i in range(k):
                rest = load(lanes, batch * k + i) - centres[own, i]
                for j in range(i):
                    rest -= roots[own, i, j] * load(whitened, j)
                rest *= 1 / roots[own, i, i]
                store(whitened, i, rest)
                distance += rest * rest
            base = max(freedom / (freedom + distance), 1e-9)  # its power must not turn subnormal
            density = spread(peaks[own])
            for _ in range((freedom + k) // 2):
                density *= base
            store(densities, batch * n_components + own, density)
    return densities


@kernel
def _moments(lanes: Floats, weights: Floats, densities: Floats, centres: Floats) -> Floats:
    """By component and lane, the weighted sums of x x', where x is (point - centre, 1)."""
    n_components, k = centres.shape
    size = k + 1
    sums = np.zeros((n_components, size, size, WIDTH))
    x = empty_rows(size)
    store(x, k, 1.0)
    for batch in range(len(lanes)):
        total = spread(1e-300)
        for own in range(n_components):
            total += load(densities, batch * n_components + own)
        weight = load(weights, batch) / total
        for own in range(n_components):
            responsibility = weight * load(densities, batch * n_components + own)
            for i in range(k):
                store(x, i, load(lanes, batch * k + i) - centres[own, i])
            for i in range(size):
                weighted = responsibility * load(x, i)
                first = (own * size + i) * size
                for j in range(i + 1):
                    store(sums, first + j, load(sums, first + j) + weighted * load(x, j))
    for own in range(n_components):
        for i in range(size):
            for j in range(i):
                store(sums, (own * size + j) * size + i, load(sums, (own * size + i) * size + j))
    return sums
