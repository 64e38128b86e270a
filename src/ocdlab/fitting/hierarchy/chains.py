"""Markov chains for the hierarchy, WIDTH of them side by side, so that likelihoods fill the lanes.

`Chains` sample the approximation's population by Hamiltonian Monte Carlo (Neal 2011,
arXiv:1206.1901). `ExactChains` sample the hierarchy itself. They carry everyone along when the
population moves (`NonCentring`), and accept a move by the change in the residual: the true log
likelihood less the site's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ocdlab.compute.jit import kernel
from ocdlab.compute.lanes import WIDTH
from ocdlab.core.arrays import Arrays, Bools, Floats, floats
from ocdlab.fitting.hierarchy.approximation import Approximation
from ocdlab.fitting.hierarchy.non_centring import NonCentring
from ocdlab.fitting.hierarchy.propagation import Settled

_FULL_TIME = 2.0  # of a trajectory; a quarter turn of a normal takes 1.57
_MAX_LEAPFROGS = 32
_DIVERGED = 1000  # an error in the energy, past which rounding could get a trajectory accepted
_LEAPFROG_ACCEPTANCE = 0.8
_CARRYING_ACCEPTANCE = 0.35
_SCORE_ACCEPTANCE = 0.4
_JITTER = 0.5  # the SD of the logarithm of a step's size
_SWEEPS_PER_JUMP = 4


@dataclass(frozen=True, eq=False)
class Unpooled:
    """Draws z (visits, n, k) of each visit's own posterior, and the prior that they were under."""

    draws: Floats
    log_prior: Callable[[Floats], Floats]


class Chains:
    """`state` holds all that a later round needs, step sizes included."""

    def __init__(self, settled: Settled, state: Arrays, rng: np.random.Generator) -> None:
        self.approximation: Approximation = settled.approximation
        self.root = settled.root
        self.rng = rng
        self.state = {name: value.copy() for name, value in state.items()}
        self.density, self.gradient = self.approximation.log_posterior(self.state["population"])

    @staticmethod
    def start(settled: Settled, rng: np.random.Generator) -> Arrays:
        near = 0.5 * rng.standard_normal((WIDTH, len(settled.mode))) @ settled.root.T
        return {"population": settled.mode + near, "leapfrog": np.array(0.3)}

    def sweep(self, tuning: bool) -> None:
        proposal, gain = self._trajectory(_FULL_TIME, tuning)
        self._move_to(proposal, self._accept(gain))

    def snapshot(self) -> Arrays:
        return {"populations": self.state["population"].copy()}

    def _trajectory(self, time: float, tuning: bool) -> tuple[tuple[Floats, ...], Floats]:
        """Its end, with the log posterior and gradient there; and its log acceptance ratio."""
        longest = float(self.state["leapfrog"])
        n_steps = min(math.ceil(time / longest), _MAX_LEAPFROGS)
        size = min(time / n_steps, longest) * self.rng.uniform(0.4, 1.3, (WIDTH, 1))
        position = self.state["population"]
        gradient = self.gradient
        momentum = self.rng.standard_normal(position.shape)
        gain = (momentum**2).sum(axis=1) / 2 - self.density
        with np.errstate(all="ignore"):  # a trajectory that diverges is rejected
            for _ in range(n_steps):
                momentum += size / 2 * (gradient @ self.root)
                position = position + size * (momentum @ self.root.T)
                density, gradient = self.approximation.log_posterior(position)
                momentum += size / 2 * (gradient @ self.root)
            gain += density - (momentum**2).sum(axis=1) / 2
        gain = np.where(abs(gain) < _DIVERGED, gain, -np.inf)
        if tuning:
            rate = np.exp(np.minimum(gain, 0)).mean()
            self._tune("leapfrog", rate - _LEAPFROG_ACCEPTANCE, 1.0)
        position = np.where(np.isfinite(gain)[:, None], position, self.state["population"])
        return (position, density, gradient), gain

    def _move_to(self, proposal: tuple[Floats, ...], accepted: Bools) -> None:
        for ours, theirs in zip(
            (self.state["population"], self.density, self.gradient), proposal, strict=True
        ):
            ours[accepted] = theirs[accepted]

    def _accept(self, gain: Floats) -> Bools:
        return gain > -self.rng.exponential(size=gain.shape)

    def _tune(self, name: str, excess: Floats, largest: float) -> None:
        """Lengthen a step that is accepted more often than it should be, and the reverse."""
        self.state[name] = np.minimum(self.state[name] * np.exp(excess), largest)


class ExactChains(Chains):
    """`log_likelihood` takes everyone's z (visits, k, WIDTH)."""

    def __init__(
        self,
        settled: Settled,
        state: Arrays,
        rng: np.random.Generator,
        log_likelihood: Callable[[Floats], Floats],
        unpooled: Unpooled,
    ) -> None:
        super().__init__(settled, state, rng)
        self.log_likelihood = log_likelihood
        self.unpooled = unpooled
        edges = self.approximation.edges
        self.owner = np.arange(len(edges) - 1).repeat(np.diff(edges))
        self.sweeps = 0
        if "scores" not in state:
            shape = (self.approximation.layout.k, WIDTH)
            self.state["scores"] = rng.standard_normal((len(self.owner), *shape))
            self.state["offset_scores"] = rng.standard_normal((len(edges) - 1, *shape))
            self.state["step"] = np.full((len(self.owner), 1), 0.7)
            self.state["offset_step"] = np.full((len(edges) - 1, 1), 0.7)
            self.state["time"] = np.array(0.5)
        self.non_centring = NonCentring(self.approximation, settled.mode)
        self.lanes = self.non_centring.lanes(self.state["population"])
        self.means = self.non_centring.means(self.lanes, self.state["offset_scores"])
        self.z = self.non_centring.placed(self.lanes, self.means, self.state["scores"])
        self.residual = self._residual(self.z)

    def sweep(self, tuning: bool) -> None:
        if self.sweeps % _SWEEPS_PER_JUMP == 0:
            self._jump_visits()
        self._move_visits(tuning)
        if self.approximation.layout.levels == 2:
            self._move_offsets(tuning)
        self._move_population(tuning)
        self.sweeps += 1

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"z": self.z.astype(np.float32)}

    def onward_from(self, z: Floats, n_sweeps: int) -> Floats:
        """Where visits that start at z end, while the population and the offsets stand still."""
        self.state["scores"] = self.non_centring.scores(self.lanes, self.means, z)
        self.z = z.copy()
        self.residual = self._residual(z)
        for _ in range(n_sweeps):
            self._jump_visits()
            self._move_visits(tuning=False)
        return self.z

    def _move_population(self, tuning: bool) -> None:
        proposal, gain = self._trajectory(float(self.state["time"]), tuning)
        lanes = self.non_centring.lanes(proposal[0])
        means = self.non_centring.means(lanes, self.state["offset_scores"])
        z = self.non_centring.placed(lanes, means, self.state["scores"])
        residual = self._residual(z)
        accepted = self._accept(gain + (residual - self.residual).sum(axis=0))
        self._move_to(proposal, accepted)
        for ours, theirs in zip(self.lanes, lanes, strict=True):
            np.copyto(ours, theirs, where=accepted)
        self._keep(np.tile(accepted, (len(z), 1)), means, z, residual)
        if tuning:
            self._tune("time", accepted.mean() - _CARRYING_ACCEPTANCE, _FULL_TIME)

    def _move_visits(self, tuning: bool) -> None:
        scores = self._crank_nicolson(self.state["scores"], self.state["step"])
        z = self.non_centring.placed(self.lanes, self.means, scores)
        residual = self._residual(z)
        accepted = self._accept(residual - self.residual)
        _overwrite(self.state["scores"], scores, accepted)
        self._keep(accepted, self.means, z, residual)
        if tuning:
            self._tune("step", accepted.mean(axis=1, keepdims=True) - _SCORE_ACCEPTANCE, 1.2)

    def _move_offsets(self, tuning: bool) -> None:
        scores = self._crank_nicolson(self.state["offset_scores"], self.state["offset_step"])
        means = self.non_centring.means(self.lanes, scores)
        z = self.non_centring.placed(self.lanes, means, self.state["scores"])
        residual = self._residual(z)
        gain = np.add.reduceat(residual - self.residual, self.approximation.edges[:-1])
        accepted = self._accept(gain)
        _overwrite(self.state["offset_scores"], scores, accepted)
        self._keep(accepted[self.owner], means, z, residual)
        if tuning:
            self._tune("offset_step", accepted.mean(axis=1, keepdims=True) - _SCORE_ACCEPTANCE, 1.2)

    def _jump_visits(self) -> None:
        """To draws of each visit's unpooled posterior, which crosses between its peaks.

        The likelihood is in both the proposal and the target, which leaves the two priors.
        """
        draws = self.unpooled.draws
        n_visits, n_draws, k = draws.shape
        picked = self.rng.integers(n_draws, size=(n_visits, WIDTH))
        rows = picked + n_draws * np.arange(n_visits)[:, None]
        z = floats(draws.reshape(-1, k).take(rows, axis=0).swapaxes(1, 2))
        scores = self.non_centring.scores(self.lanes, self.means, z)
        gain = self._prior_ratio(z, scores) - self._prior_ratio(self.z, self.state["scores"])
        accepted = self._accept(gain)
        _overwrite(self.state["scores"], scores, accepted)
        self._keep(accepted, self.means, z, self._residual(z))

    def _prior_ratio(self, z: Floats, scores: Floats) -> Floats:
        """The population's log density at z over the unpooled prior's, but for a constant."""
        population = -(scores**2).sum(axis=1) / 2 - self.approximation.sites.log_likelihood(z)
        return population - np.maximum(self.unpooled.log_prior(z.swapaxes(1, 2)), -1e9)

    def _crank_nicolson(self, scores: Floats, step: Floats) -> Floats:
        """A step that leaves the standard normal as it is (Cotter et al. 2013, arXiv:1202.0709)."""
        size = np.minimum(step * self.rng.lognormal(0, _JITTER, (len(step), WIDTH)), 1)[:, None]
        return np.sqrt(1 - size**2) * scores + size * self.rng.standard_normal(scores.shape)

    def _residual(self, z: Floats) -> Floats:
        return self.log_likelihood(z) - self.approximation.sites.log_likelihood(z)

    def _keep(self, accepted: Bools, means: Floats, z: Floats, residual: Floats) -> None:
        _overwrite(self.means, means, accepted)
        _overwrite(self.z, z, accepted)
        _overwrite(self.residual[:, None], residual[:, None], accepted)


@kernel
def _overwrite(ours: Floats, theirs: Floats, accepted: Bools) -> None:
    """Arrays (n, k, WIDTH), where `accepted` (n, WIDTH). NumPy takes five times as long."""
    for own in range(len(ours)):
        for i in range(ours.shape[1]):
            for lane in range(ours.shape[2]):
                old = ours[own, i, lane]
                new = theirs[own, i, lane]
                ours[own, i, lane] = new if accepted[own, lane] else old
