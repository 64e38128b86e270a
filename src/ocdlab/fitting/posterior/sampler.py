"""Each person's posterior, under each parameter's `prior`.

It is sampled on the `NormalScale`, where the prior is close to the standard normal and the
outcomes have no unit.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ocdlab.core.arrays import Arrays, Floats
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model, Scorer
from ocdlab.core.seeds import generator
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.posterior.hidden_peaks import peak_search
from ocdlab.fitting.posterior.importance import sample
from ocdlab.fitting.posterior.laplace import laplace
from ocdlab.fitting.posterior.mixture import Mixture
from ocdlab.fitting.posterior.summaries import summary
from ocdlab.fitting.scoring import Units


def fit_posterior(
    model: Model, seed: int, units: Units | None, people: Sequence[Choices]
) -> Arrays:
    """Sample a block of people, with these units or else with each one's own."""
    search = peak_search(model, seed)
    shared = units and NormalScale(model, units)
    scales = [shared or NormalScale(model, Units.of(model, [person])) for person in people]
    guesses: Sequence[Mixture | None] = [None] * len(people)
    if model.concave:
        guesses = laplace(model, people, [each.units for each in scales])
    results = []
    for person, scale, guess in zip(people, scales, guesses, strict=True):
        score = model.likelihood(person)
        log_likelihood = partial(_at_scores, scale, score)
        rng = generator(seed, person.participant, person.visit)
        peaks = partial(search.components, log_likelihood, person.chance, rng)
        posterior = sample(log_likelihood, scale.log_prior, len(model.free), peaks, rng, guess)
        checks = {name: getattr(posterior, name) for name in ("log_evidence", "r_hat", "ess")}
        results.append(summary(scale, score, posterior.draws) | checks)
    return {name: np.array([each[name] for each in results]) for name in results[0]}


def _at_scores(scale: NormalScale, score: Scorer, z: Floats) -> Floats:
    return score(scale.values(z)) if len(z) else np.empty(0)
