"""The population's posterior, given the sites: its priors, coordinates, gradient and mode.

Coefficients are N(0, 1), SDs half-normal(1), and correlation matrices LKJ(2) (Lewandowski et al.
2009, doi:10.1016/j.jmva.2009.04.008). A row of a triangular factor is its SD times the direction of
(1, v_1, v_2, ...), under which LKJ makes v a multivariate t. A population is then a vector of free
numbers: the coefficients, and for each level an upper triangle with v and, on its diagonal, the
square root of the SD. Two SDs that trade off would lie on a long, sharp L as logarithms.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ocdlab.compute.lanes import WIDTH
from ocdlab.core.arrays import Bools, Floats, Ints, floats
from ocdlab.fitting.hierarchy import marginal

LKJ = 2
_FIRST_SD = 0.5
_DIFFERENCE = 1e-5
_LEAST_CURVATURE = 0.3  # about the priors' own
_NEWTON_STEPS = 50
_LINE = 2 * 0.7 ** np.arange(WIDTH)  # the multiples of a Newton step that are tried
_LONGEST_STEP = 0.5
_REACH_WIDTH = 0.1


class Sites(NamedTuple):
    """Each visit's quadratic log likelihood: precisions (visits, k, k) and pulls (visits, k).

    A pull is the other natural parameter: the precision times the mean.
    """

    precisions: Floats
    pulls: Floats

    def log_likelihood(self, z: Floats) -> Floats:
        """At points (visits, k, WIDTH), but for a constant."""
        return marginal.site_values(*self, floats(z))


class Layout(NamedTuple):
    """How a population is laid out as a vector. `levels` is 2 if anybody came twice."""

    n_predictors: int
    k: int
    levels: int

    def start(self) -> Floats:
        triangle = np.sqrt(_FIRST_SD) * np.eye(self.k)[_upper(self.k)]
        return np.concatenate([np.zeros(self.n_predictors * self.k), *[triangle] * self.levels])

    def unpacked(self, populations: Floats) -> tuple[Floats, Floats]:
        """(n, size) -> coefficients (n, predictors, k) and triangular factors (n, levels, k, k)."""
        coefficients, root_sd, rows = self.parts(populations)
        return coefficients, root_sd**2 * rows / np.linalg.norm(rows, axis=-1, keepdims=True)

    def parts(self, populations: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients, the SDs' roots (n, levels, k, 1), and the rows (1, v)."""
        n, split = len(populations), self.n_predictors * self.k
        diagonal = np.arange(self.k)
        rows = np.zeros((n, self.levels, self.k, self.k))
        rows[..., _upper(self.k)] = populations[:, split:].reshape(n, self.levels, -1)
        root_sd = rows[..., diagonal, diagonal][..., None]
        rows[..., diagonal, diagonal] = 1.0
        return populations[:, :split].reshape(n, self.n_predictors, self.k), root_sd, rows


@dataclass(frozen=True, eq=False)
class Approximation:
    """x: the predictors, with a row for each visit. edges: where each person's visits begin.

    reach: (levels, k, 1), the SDs up to which the sites are trusted. Beyond, the density falls.
    """

    x: Floats
    edges: Ints
    sites: Sites
    reach: Floats | float = np.inf

    @cached_property
    def layout(self) -> Layout:
        levels = 1 + (len(self.edges) - 1 < len(self.x))
        return Layout(self.x.shape[1], self.sites.pulls.shape[1], levels)

    def log_posterior(self, populations: Floats) -> tuple[Floats, Floats]:
        """Of WIDTH populations (WIDTH, size), with its gradients."""
        k = self.layout.k
        coefficients, root_sd, rows = self.layout.parts(populations)
        sd = root_sd**2
        length = np.linalg.norm(rows, axis=-1, keepdims=True)
        directions = rows / length
        lanes = in_lanes(coefficients), in_lanes(sd * directions)
        density, *gradients = marginal.log_marginal(self.x, self.edges, *self.sites, *lanes)
        by_coefficient, lower = (np.moveaxis(each, -1, 0) for each in gradients)
        by_covariance = lower + np.tril(lower, -1).swapaxes(-1, -2)
        by_factor = 2 * by_covariance @ (sd * directions)
        by_sd = (by_factor * directions).sum(axis=-1, keepdims=True)
        excess = np.maximum(sd - self.reach, 0) / _REACH_WIDTH
        freedom = k - 1 + 2 * LKJ
        by_row = (sd * (by_factor - by_sd * directions) - freedom * directions) / length
        by_row[..., np.arange(k), np.arange(k)] = (
            2 * root_sd * (by_sd - sd - excess / _REACH_WIDTH) + 1 / root_sd
        )[..., 0]
        density += (np.log(abs(root_sd) / length**freedom) - (sd**2 + excess**2) / 2).sum(
            axis=(1, 2, 3)
        )
        density -= (coefficients**2).sum(axis=(1, 2)) / 2
        parts = by_coefficient - coefficients, by_row[..., _upper(k)]
        gradient = np.concatenate([each.reshape(WIDTH, -1) for each in parts], axis=1)
        return np.fmax(density, -np.inf), gradient

    def laplace(self, start: Floats) -> tuple[Floats, Floats]:
        """The mode, by Newton ascent, and a square root of the covariance around it."""
        mode = start
        for _ in range(_NEWTON_STEPS):
            gradient, root = self._shape_at(mode)
            whitened = root.T @ gradient
            step = root @ whitened
            step /= max(abs(step).max() / _LONGEST_STEP, 1)
            tried = mode + _LINE[:, None] * step
            mode = tried[self.log_posterior(tried)[0].argmax()]
            if whitened @ whitened < 0.1:
                break
        return mode, root

    def _shape_at(self, point: Floats) -> tuple[Floats, Floats]:
        size = len(point)
        stencil = point + _DIFFERENCE * np.eye(size + 1 + -(size + 1) % WIDTH, size)
        batches = stencil.reshape(-1, WIDTH, size)
        gradients = np.concatenate([self.log_posterior(each)[1] for each in batches])
        curvature = (gradients[size] - gradients[:size]) / _DIFFERENCE
        eigenvalues, eigenvectors = np.linalg.eigh((curvature + curvature.T) / 2)
        return gradients[size], eigenvectors / np.sqrt(abs(eigenvalues).clip(_LEAST_CURVATURE))


def in_lanes(values: Floats) -> Floats:
    return floats(np.moveaxis(values, 0, -1))


@cache
def _upper(k: int) -> Bools:
    return np.tri(k, dtype=bool).T
