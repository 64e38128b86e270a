"""Laplace's approximation of each person's posterior, as a first proposal for the sampler."""

from collections.abc import Sequence

import numpy as np

from ocdlab.core.arrays import Floats, Ints
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model
from ocdlab.fitting.map.newton import Objective, ascend, covariances
from ocdlab.fitting.normal_scale import LIMIT, NormalScale
from ocdlab.fitting.posterior.mixture import Mixture
from ocdlab.fitting.scoring import Likelihoods, Units


def laplace(model: Model, people: Sequence[Choices], units: Sequence[Units]) -> list[Mixture]:
    """On the `NormalScale`, around the peak that is reached from the priors' medians."""
    k = len(model.free)
    unitless = NormalScale(model, Units(np.zeros(k), np.ones(k)))
    shift = np.array([each.shift for each in units])
    scale = np.array([each.scale for each in units])
    likelihoods = Likelihoods(model, people)

    def log_likelihood(owner: Ints, z: Floats) -> Floats:
        return likelihoods(owner, shift[owner, None] + scale[owner, None] * unitless.values(z))

    def log_posterior(owner: Ints, z: Floats) -> Floats:
        return log_likelihood(owner, z) - (z**2).sum(axis=-1) / 2

    everyone = np.arange(len(people))
    box = np.full(k, -LIMIT), np.full(k, LIMIT)
    peaks = ascend(Objective(log_posterior, *box), everyone, np.zeros((len(people), k)))[0]
    shapes = covariances(Objective(log_likelihood, *box), everyone, peaks, np.ones(k))
    pairs = zip(peaks, shapes, strict=True)
    return [Mixture(np.ones(1), peak[None], shape[None]) for peak, shape in pairs]
