"""Adaptive importance sampling of one posterior, tempered from its prior.

Each round draws from a mixture and weights the draws. The mixture is then refitted to the prior
times the likelihood raised to a power, which rises to 1 as fast as the weights stay even (Korba and
Portier 2022, arXiv:2110.15590). The latest rounds are pooled (after Cornuet et al. 2012,
doi:10.1111/j.1467-9469.2011.00756.x). Estimates come only from draws that their mixture had not
seen, with the few largest weights truncated (after Ionides 2008, doi:10.1198/106186008X320456).
The mean weight is the evidence.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ocdlab.compute.lanes import WIDTH
from ocdlab.core.arrays import Floats, Ints
from ocdlab.fitting.posterior.convergence import CHAINS, converged, diagnostics
from ocdlab.fitting.posterior.mixture import Mixture

DRAWS = 500  # in each chain
MAX_PROPOSALS = 600_000
_PROPOSALS_PER_PARAMETER = 128  # in the first rounds
_GROWTH = 0.2  # a round is at least this share of all before it
_ROUNDS_POOLED = 4
_TRUNCATED = 6  # a round's largest weights are cut down to the least of them
_MAX_CUT = 0.1  # of the posterior, on average over the pooled rounds
_EVEN = 0.5  # effective draws for each proposal
_EVEN_CUT = 0.02
_ENOUGH = 700  # effective draws, at which the checks usually pass
_TRAINING_PER_PARAMETER = 8  # effective draws that a refit needs
_POINTS_PER_COMPONENT = 5  # effective draws per parameter
_MAX_COMPONENTS = 16
_MAX_TRAINING = 3000
_MISSED = 3.0  # the log of a peak's weight over the mean weight
_NEGLIGIBLE = -9.0  # the log of a peak's share of the posterior, by its curvature
_ROUGH = 4  # times the draws, for a posterior in which tempering missed a peak
_ROUGH_SHARE = 0.3  # of its proposals go wider, to the spikes around the peak
_ROUGH_WIDER = 9.0  # times the variance
_WIDER = 4.0  # times a peak's variance
_PRIOR_SHARE = 0.03  # of the proposals, which bounds the weights

LogDensity = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Round:
    """`size` proposals, of which those with a chance under the prior are kept.

    log_ratio: the prior's log density less the proposal's.
    """

    size: int
    points: Floats
    log_likelihood: Floats
    log_ratio: Floats

    def weights(self, power: float) -> Floats:
        """They sum to their effective sample size, so that good rounds count most in a pool."""
        weights = _truncated(self._raw_weights(power))
        weights = weights / weights.max()
        return weights * (weights.sum() / np.einsum("n,n->", weights, weights))

    @functools.cached_property
    def final_weights(self) -> Floats:
        return self.weights(1.0)

    @functools.cached_property
    def share_cut(self) -> float:
        """How much of the posterior the truncation takes away."""
        weights = self._raw_weights(1.0)
        return 1 - _truncated(weights).sum() / weights.sum()

    @property
    def is_even(self) -> bool:
        """Whether the proposal is so near the posterior that refitting it would not pay."""
        return self.final_weights.sum() >= _EVEN * self.size and self.share_cut <= _EVEN_CUT

    def log_evidence(self) -> float:
        top = (self.log_ratio + self.log_likelihood).max()
        return top + np.log(self._raw_weights(1.0).sum() / self.size)

    def _raw_weights(self, power: float) -> Floats:
        log_weights = self.log_ratio + power * self.log_likelihood
        return np.exp(np.maximum(log_weights - log_weights.max(), -300))


@dataclass(frozen=True, eq=False)
class Posterior:
    """draws: (CHAINS, DRAWS, k). No two chains share a proposal."""

    draws: Floats
    log_evidence: float
    r_hat: float
    ess: float
    mixture: Mixture


def sample(
    log_likelihood: LogDensity,
    log_prior: LogDensity,
    k: int,
    find_peaks: Callable[[float], Mixture | None],
    rng: np.random.Generator,
    guess: Mixture | None = None,
) -> Posterior:
    """The prior is close to the standard normal in k dimensions.

    find_peaks: given the best log likelihood so far, components on the peaks that a search finds.
    guess: for a posterior with one peak. If it proves near, it spares the tempering.
    """
    prior = Mixture(np.ones(1), np.zeros((1, k)), np.eye(k)[None])
    mixture = prior
    rounds: list[Round] = []
    size = _PROPOSALS_PER_PARAMETER * max(k, 4)
    proposed = 0
    power = 0.0
    searched = False
    rough = False
    if guess is not None:
        tried = _round(guess.blended(prior, _PRIOR_SHARE), size, log_likelihood, log_prior, rng)
        if len(tried.points) and tried.is_even:
            mixture = guess
            rounds = [tried]
            power = 1.0
            searched = True
    while True:
        proposal = mixture.widened(_ROUGH_WIDER, _ROUGH_SHARE) if rough else mixture
        proposal = proposal.blended(prior, _PRIOR_SHARE)
        latest = _round(proposal, size, log_likelihood, log_prior, rng)
        proposed += size
        at_cap = proposed >= MAX_PROPOSALS
        if not len(latest.points):
            if at_cap or proposed > MAX_PROPOSALS / 20:
                return Posterior(np.zeros((CHAINS, DRAWS, k)), -np.inf, np.inf, 0.0, prior)
            continue
        rounds = [*rounds, latest][-_ROUNDS_POOLED:]
        needed = _ROUGH * _ENOUGH if rough else _ENOUGH
        if at_cap or (searched and _enough(rounds, needed)):
            posterior = _resampled(rounds, mixture, rng)
            if at_cap or converged(np.array(posterior.r_hat), np.array(posterior.ess)):
                return posterior
        size = max(size, WIDTH * int(_GROWTH * proposed / WIDTH))
        if mixture is guess and latest.is_even:
            continue
        power = _next_power(rounds, power, _TRAINING_PER_PARAMETER * max(k, 4))
        mixture = _refitted(mixture, rounds, power, rng)
        if power == 1 and not searched:
            searched = True
            peaks = find_peaks(latest.log_likelihood.max())
            missed = peaks and _missed(peaks, mixture, latest, log_likelihood, log_prior)
            if missed:
                mixture = mixture.blended(missed, 0.5)
                rounds = []
                size *= _ROUGH
                rough = True


def _round(
    proposal: Mixture,
    size: int,
    log_likelihood: LogDensity,
    log_prior: LogDensity,
    rng: np.random.Generator,
) -> Round:
    points = proposal.draw(rng, size)
    log_ratio = log_prior(points) - proposal.log_density(points)
    legal = log_ratio > -np.inf
    points = points[legal]
    scores = log_likelihood(points)
    possible = scores > -np.inf
    return Round(size, points[possible], scores[possible], log_ratio[legal][possible])


def _missed(
    peaks: Mixture,
    mixture: Mixture,
    latest: Round,
    log_likelihood: LogDensity,
    log_prior: LogDensity,
) -> Mixture | None:
    """Components, tight and wide, on the peaks where the mixture proposes far too seldom."""
    density = log_likelihood(peaks.centres) + log_prior(peaks.centres) - latest.log_evidence()
    mass = density + np.linalg.slogdet(2 * np.pi * peaks.scales)[1] / 2
    missed = (density - mixture.log_density(peaks.centres) > _MISSED) & (mass > _NEGLIGIBLE)
    if not missed.any():
        return None
    tight = Mixture(
        np.full(missed.sum(), 1 / missed.sum()), peaks.centres[missed], peaks.scales[missed]
    )
    return tight.widened(_WIDER, 0.5)


def _truncated(weights: Floats) -> Floats:
    """A few large weights add far more variance than their cutting adds bias."""
    if len(weights) < 10 * _TRUNCATED:
        return weights
    cap = np.partition(weights, -_TRUNCATED)[-_TRUNCATED]
    return np.minimum(weights, cap)


def _enough(rounds: Sequence[Round], needed: float) -> bool:
    """The latest round must be sound by itself: a few heavy weights in it may be a new peak."""
    sizes = [each.final_weights.sum() for each in rounds]
    if len(rounds) < 2 or sum(sizes) < needed or rounds[-1].share_cut > 2 * _MAX_CUT:
        return False
    return bool(np.average([each.share_cut for each in rounds], weights=sizes) <= _MAX_CUT)


def _next_power(rounds: Sequence[Round], power: float, needed: float) -> float:
    """The highest power, from the present one to 1, that leaves this effective sample size."""

    def suffices(candidate: float) -> bool:
        return sum(each.weights(candidate).sum() for each in rounds[-2:]) >= needed

    if power == 1 or suffices(1):
        return 1.0
    low = max(power, 1e-7)
    high = 1.0
    while high > 1.1 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if suffices(middle) else (low, middle)
    return low


def _refitted(
    mixture: Mixture, rounds: Sequence[Round], power: float, rng: np.random.Generator
) -> Mixture:
    points = np.concatenate([each.points for each in rounds])
    by_round = [each.final_weights if power == 1 else each.weights(power) for each in rounds]
    weights = np.concatenate(by_round)
    total = weights.sum()
    affordable = min(int(total / (_POINTS_PER_COMPONENT * points.shape[1])), _MAX_COMPONENTS)
    # Light points are thinned at random, and the survivors carry their weight.
    least = total / min(_MAX_TRAINING, 4 * total)
    kept = weights > least * rng.random(len(weights))
    n_new = max(affordable - len(mixture), int(power == 1 and len(mixture) < 2 * _MAX_COMPONENTS))
    if n_new > 0:
        heaviest = np.argsort(-(rounds[-1].log_ratio + power * rounds[-1].log_likelihood))[:n_new]
        mixture = mixture.grown(rounds[-1].points[heaviest])
    return mixture.refitted(points[kept], np.maximum(weights[kept], least))


def _resampled(rounds: Sequence[Round], mixture: Mixture, rng: np.random.Generator) -> Posterior:
    """Each chain is resampled from its own share of the proposals, so R-hat can compare them."""
    by_round = [each.final_weights for each in rounds]
    weights = np.concatenate(by_round)
    points = np.concatenate([each.points for each in rounds])
    shuffled = np.resize(rng.permutation(len(points)), max(len(points), CHAINS))
    picks = [part[_systematic(weights[part], rng)] for part in np.array_split(shuffled, CHAINS)]
    draws = points[np.array(picks)]
    r_hats, sizes = diagnostics(draws)
    evidences = np.array([each.log_evidence() for each in rounds])
    mean = np.average(np.exp(evidences - evidences.max()), weights=[w.sum() for w in by_round])
    return Posterior(draws, evidences.max() + np.log(mean), r_hats.max(), sizes.min(), mixture)


def _systematic(weights: Floats, rng: np.random.Generator) -> Ints:
    """Copies of a point stay side by side, where the effective sample size sees them."""
    edges = weights.cumsum()
    return np.searchsorted(edges[:-1], (np.arange(DRAWS) + rng.random()) * (edges[-1] / DRAWS))
