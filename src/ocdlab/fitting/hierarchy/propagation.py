"""Finding each visit's site by expectation propagation (Minka 2001, arXiv:1301.2294).

A site is the quadratic that, under what everyone else says about the visit (its cavity), gives the
same mean and covariance of z as the true likelihood. Those moments come from importance sampling.
The sites and the population are updated in turn, until the population stops moving.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ocdlab.compute.blocks import Runner, in_blocks, joined
from ocdlab.core.arrays import Arrays, Bools, Floats, Ints, floats
from ocdlab.core.choices import Choices
from ocdlab.core.seeds import generator
from ocdlab.fitting.hierarchy.approximation import Approximation, Layout, Sites
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.scoring import Likelihoods

MAX_UPDATES = 20
_MIN_UPDATES = 8
_SETTLED = 0.3  # posterior SDs that any coefficient may still move in an update
_SAMPLE_PER_PARAMETER = 64
_FREEDOM = 12  # of the t distribution that proposes
_LEAST_EFFECTIVE = 4  # draws per parameter; with fewer, the likelihood is tempered
_FIRST_PASSES = 25  # from no site at all, tempering takes several
_LATER_PASSES = 3
_MAX_RISE = 1.5  # of a weak site along an axis, in log units
_LEAST_SHARE = 0.33  # of the narrowed sites' information, that widening leaves
_NARROWEST_CAVITY = 0.2  # SD; a narrower one would show mostly noise
_WIDEST_POPULATION = 2.5  # SD
_BLOCK = 16


class Settled(NamedTuple):
    """The approximation, with its mode and a square root of its covariance."""

    approximation: Approximation
    mode: Floats
    root: Floats
    converged: bool


class Normals(NamedTuple):
    """A normal distribution for each visit: (visits, k) and (visits, k, k)."""

    mean: Floats
    covariance: Floats


class _Job(NamedTuple):
    update: int
    likelihoods: Likelihoods
    sites: Sites
    cavities: Normals


def propagate(
    people: Sequence[Choices], scale: NormalScale, x: Floats, edges: Ints, seed: int, runner: Runner
) -> Settled:
    n, k = len(people), len(scale.model.free)
    sites = Sites(np.zeros((n, k, k)), np.zeros((n, k)))
    approximation = Approximation(x, edges, sites)
    layout = approximation.layout
    coefficients = slice(layout.n_predictors * k)
    mode = layout.start()
    cavities = Normals(np.zeros((n, k)), np.tile(np.eye(k), (n, 1, 1)))
    size = max(_BLOCK, n // 64)
    likelihoods = [Likelihoods(scale.model, each) for each in in_blocks(people, size)]
    for update in range(MAX_UPDATES):
        arrays = (in_blocks(each, size) for each in (*sites, *cavities))
        blocks = zip(likelihoods, *arrays, strict=True)
        jobs = [_Job(update, own, Sites(p, h), Normals(m, c)) for own, p, h, m, c in blocks]
        matched = Normals(**joined(runner.map(partial(_updated, scale, seed), jobs)))
        sites = _concave(cavities, matched)
        approximation = Approximation(x, edges, sites, _reach(layout, mode, len(edges) - 1))
        before = mode
        mode, root = approximation.laplace(mode)
        moved = abs(mode - before) / np.linalg.norm(root, axis=1)
        converged = update + 1 >= _MIN_UPDATES and moved[coefficients].max() < _SETTLED
        if converged:
            break
        cavities = _cavities(approximation, mode, root)
    return Settled(approximation, mode, root, bool(converged))


def _reach(layout: Layout, mode: Floats, n_people: int) -> Floats:
    """How far the SDs may grow before the sites are found again: a few standard errors."""
    sd = layout.parts(mode[None])[1][0] ** 2
    return np.minimum(sd + (0.1 + 2.5 / n_people**0.5) * np.maximum(sd, 0.5), _WIDEST_POPULATION)


def _cavities(approximation: Approximation, mode: Floats, root: Floats) -> Normals:
    """The population's prediction for each visit, given the person's other visits."""
    x = approximation.x
    layout = approximation.layout
    of_coefficients = root[: layout.n_predictors * layout.k].reshape(
        layout.n_predictors, layout.k, -1
    )
    uncertainty = np.einsum("aid,bjd->abij", of_coefficients, of_coefficients)
    coefficients, factors = (each[0] for each in layout.unpacked(mode[None]))
    covariances = factors @ factors.swapaxes(1, 2)
    mean = floats(x @ coefficients)
    covariance = np.einsum("va,vb,abij->vij", x, x, uncertainty, optimize=True) + covariances[-1]
    if layout.levels == 2:
        precisions, pulls = approximation.sites
        shrinkage = floats(np.linalg.inv(np.eye(layout.k) + precisions @ covariances[1]))
        own_precision = shrinkage @ precisions
        own_pull = _times(shrinkage, pulls - _times(precisions, mean))
        counts = np.diff(approximation.edges)
        others_precision, others_pull = (
            np.add.reduceat(own, approximation.edges[:-1]).repeat(counts, axis=0) - own
            for own in (own_precision, own_pull)
        )
        offset = covariances[0] @ np.linalg.inv(
            np.eye(layout.k) + others_precision @ covariances[0]
        )
        mean = mean + _times(offset, others_pull)
        covariance = covariance + offset
    variances, axes = np.linalg.eigh(covariance)
    return Normals(mean, _with_eigenvalues(axes, variances.clip(_NARROWEST_CAVITY**2)))


def _updated(scale: NormalScale, seed: int, job: _Job) -> Arrays:
    """A block's new moments, of u: that is z in the units in which its cavity is standard."""
    people = job.likelihoods.people
    rng = generator(seed, "sites", job.update, people[0].participant, people[0].visit)
    root = np.linalg.cholesky(job.cavities.covariance)
    transposed = root.swapaxes(1, 2)
    k = root.shape[1]
    covariance = np.linalg.inv(np.eye(k) + transposed @ job.sites.precisions @ root)
    pull = job.sites.pulls - _times(job.sites.precisions, job.cavities.mean)
    mean = _times(covariance, _times(transposed, pull))

    def log_likelihood(who: Ints, u: Floats) -> Floats:
        z = job.cavities.mean[who, None] + u @ transposed[who]
        return np.maximum(job.likelihoods(who, scale.values(z)), -1e12)

    # Later steps are shorter, and so average the sampling noise away.
    damping = min(1.0, 3 / (job.update + 1))
    who = np.arange(len(people))
    for _ in range(_LATER_PASSES if job.update else _FIRST_PASSES):
        score = partial(log_likelihood, who)
        mean[who], covariance[who], tempered = _matched(
            score, mean[who], covariance[who], damping, rng
        )
        who = who[tempered]
        if not len(who):
            break
    return {"mean": mean, "covariance": covariance}


def _concave(cavities: Normals, matched: Normals) -> Sites:
    """Sites that fall off in every direction, so that the population cannot run away along one.

    Narrowing those that do not would add information, by mere noise too. So all are then widened
    alike, until the cohort as a whole has as much as before. Means stay as they are.
    """
    k = matched.mean.shape[1]
    variances, axes = np.linalg.eigh(matched.covariance)
    widest = _MAX_RISE / (_MAX_RISE + _times(axes.swapaxes(1, 2), matched.mean) ** 2 / 2)
    narrowed = _with_eigenvalues(axes, np.minimum(variances, widest))
    root = np.linalg.cholesky(cavities.covariance)
    inverse = np.linalg.inv(root)

    def information(covariance: Floats) -> Floats:
        return (inverse.swapaxes(1, 2) @ (np.eye(k) - covariance) @ inverse).sum(axis=0)

    held = information(narrowed) + 1e-6 * np.eye(k)
    shares, directions = linalg.eigh(information(matched.covariance), held)
    widening = held @ (directions * np.sqrt(shares.clip(_LEAST_SHARE, 1))) @ directions.T
    in_u = root.swapaxes(1, 2) @ widening @ inverse.swapaxes(1, 2)
    precision = in_u @ (np.linalg.inv(narrowed) - np.eye(k)) @ in_u.swapaxes(1, 2)
    return _sites(cavities, matched.mean, np.eye(k) + precision)


def _matched(
    log_likelihood: partial[Floats],
    mean: Floats,
    covariance: Floats,
    damping: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Bools]:
    """Moments nearer to those of the cavity times the likelihood, and who needed tempering."""
    n, k = mean.shape
    size = _SAMPLE_PER_PARAMETER * max(k, 4)
    half = rng.standard_normal((n, size // 2, k))
    half *= np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (n, size // 2, 1)))
    scores = np.concatenate([half, -half], axis=1)
    squares = _squares(scores)
    log_normal = (_FREEDOM + k) / 2 * np.log1p(squares / _FREEDOM) - squares / 2
    # Under the weights that make it normal, the sample gets exactly the normal's moments. So a
    # site that is right stays as it is, without noise.
    whitening = np.linalg.inv(np.linalg.cholesky(_moments(scores, _normalised(log_normal))[1]))
    scores = scores @ whitening.swapaxes(1, 2)
    root = floats(np.linalg.cholesky(covariance))
    u = mean[:, None] + scores @ root.swapaxes(1, 2)
    misfit = log_likelihood(u) + (_squares(scores) - _squares(u)) / 2
    power = np.ones((n, 1))
    for _ in range(60):
        weights = _normalised(log_normal + power * misfit)
        effective = 1 / (weights**2).sum(axis=1, keepdims=True)
        too_few = effective < _LEAST_EFFECTIVE * max(k, 4)
        if not too_few.any():
            break
        power[too_few] *= 0.7 if power.min() > 0.1 else 0.4
    shift, spread = _moments(scores, weights)
    step = damping * effective / (effective + k)
    spread += (1 - step[..., None]) * shift[:, :, None] * shift[:, None]
    spread = np.eye(k) + step[..., None] * (spread - np.eye(k))
    return mean + _times(root, step * shift), root @ spread @ root.swapaxes(1, 2), power[:, 0] < 1


def _sites(cavities: Normals, mean: Floats, precision: Floats) -> Sites:
    """The sites in z that give u this mean and precision."""
    inverse = np.linalg.inv(np.linalg.cholesky(cavities.covariance))
    transposed = inverse.swapaxes(1, 2)
    precisions = transposed @ (precision - np.eye(mean.shape[1])) @ inverse
    pulls = _times(transposed, _times(precision, mean)) + _times(precisions, cavities.mean)
    return Sites(floats(precisions), floats(pulls))


def _squares(points: Floats) -> Floats:
    return np.einsum("nmk,nmk->nm", points, points)


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=1, keepdims=True), -100))
    return weights / weights.sum(axis=1, keepdims=True)


def _moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    mean = (weights[:, None] @ points)[:, 0]
    squares = (weights[..., None] * points).swapaxes(1, 2) @ points
    return mean, squares - mean[:, :, None] * mean[:, None]


def _with_eigenvalues(eigenvectors: Floats, eigenvalues: Floats) -> Floats:
    return (eigenvectors * eigenvalues[:, None]) @ eigenvectors.swapaxes(1, 2)


def _times(matrices: ArrayLike, vectors: ArrayLike) -> Floats:
    return np.einsum("nij,nj->ni", np.asarray(matrices), np.asarray(vectors))
