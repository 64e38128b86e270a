"""The hierarchical fit: expectation propagation, then teams of chains until the checks hold.

Without the unpooled draws it samples the approximation, which gives the population alone. Each
round is half as long as all before it. A saved chain is a team's WIDTH chains, end to end.
"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import Runner, in_blocks, joined
from ocdlab.compute.lanes import WIDTH
from ocdlab.core.arrays import Arrays, Floats, Ints, floats, ints
from ocdlab.core.choices import Choices
from ocdlab.core.seeds import generator
from ocdlab.fitting.estimates import NOT_CONVERGED
from ocdlab.fitting.hierarchy.approximation import Approximation, Sites
from ocdlab.fitting.hierarchy.chains import Chains, ExactChains, Unpooled
from ocdlab.fitting.hierarchy.population import LOG_PRIOR, population_draws, population_table
from ocdlab.fitting.hierarchy.predictors import Predictors
from ocdlab.fitting.hierarchy.propagation import Settled, propagate
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.posterior.convergence import CHAINS, converged, diagnostics
from ocdlab.fitting.posterior.summaries import summary
from ocdlab.fitting.scoring import Likelihoods

# Their sweeps. The first only tunes.
ROUNDS = (16, 16, 16, 24, 32, 48, 72, 112, 168, 256, 384, 576, 864, 1296)
_FAST_ROUNDS = 6
_FEWEST_ROUNDS = 3
_SNAPSHOTS = 4  # in a round
_SNAPSHOT: set[str] = {"populations", "z"}
_ROUNDS_KEPT = 4
_TUNING_SWEEPS = 4  # that open each later round
_FEW_LAGGING = 0.02  # a share of the people, up to which they go on alone
_CATCH_UP_SWEEPS = 12
_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Cohort:
    """Visits, with their rows of the predictors.

    threads: those among which one team shares out its likelihoods, which changes no result.
    """

    people: Sequence[Choices]
    scale: NormalScale
    predictors: Predictors
    threads: int = field(default=1, compare=False)

    def log_likelihood(self, pool: Executor | None, z: Floats) -> Floats:
        """Of everyone's z (visits, k, WIDTH)."""

        def score(likelihoods: Likelihoods, own: Floats) -> Floats:
            return likelihoods(np.arange(len(own)), self.scale.values(own.swapaxes(1, 2)))

        each = pool.map if pool and self.threads > 1 else map
        scores = list(each(score, self._likelihoods, self._shared_out(z)))
        return np.maximum(np.concatenate(scores), -1e9)

    @cached_property
    def _likelihoods(self) -> list[Likelihoods]:
        return [Likelihoods(self.scale.model, each) for each in self._shared_out(self.people)]

    def _shared_out(self, items: Any) -> list[Any]:
        return in_blocks(items, math.ceil(len(items) / self.threads))


class Hierarchy(NamedTuple):
    """The population's table and draws, and each visit's `summary`, `r_hat` and `ess`."""

    table: pd.DataFrame
    draws: Floats
    people: Arrays


def fit_hierarchy(
    cohort: Cohort, unpooled_draws: Floats | None, seed: int, runner: Runner, label: str
) -> Hierarchy:
    """unpooled_draws: (visits, chains, draws, k), in the file's units."""
    order = ints(np.argsort(cohort.predictors.participant, kind="stable"))
    given = cohort.people
    people = [given[row] for row in order.tolist()]
    threads = math.ceil(runner.threads / CHAINS)
    cohort = Cohort(people, cohort.scale, cohort.predictors.among(order), threads)
    owner = cohort.predictors.participant
    edges = ints(np.searchsorted(owner, np.arange(owner[-1] + 2)))
    settled = propagate(people, cohort.scale, floats(cohort.predictors.matrix), edges, seed, runner)
    unpooled = None if unpooled_draws is None else _unpooled(cohort.scale, unpooled_draws, order)
    work = partial(_run, cohort, settled, unpooled, seed)
    states = [Chains.start(settled, generator(seed, "start", team)) for team in range(CHAINS)]
    here = Runner(runner.workers)  # for work that is quicker done than sent or saved
    kept: list[list[Arrays]] = []
    rounds = ROUNDS if unpooled else ROUNDS[: _FAST_ROUNDS if settled.converged else _FEWEST_ROUNDS]
    for round_, sweeps in enumerate(rounds):
        jobs = [(round_, team, state) for team, state in enumerate(states)]
        teams = runner.map(work, jobs, label and f"{label}, {sweeps} sweeps")
        snapshots = [{name: team.pop(name) for name in _SNAPSHOT & team.keys()} for team in teams]
        states = teams
        if round_ > 0:
            kept = [*kept[1 - _ROUNDS_KEPT :], snapshots]
        if len(kept) < 2:
            continue
        last = round_ == len(rounds) - 1
        populations = _end_to_end(kept, "populations", 1)
        layout = settled.approximation.layout
        rows, draws = population_draws(cohort.scale, cohort.predictors, layout, populations)
        checks = _checks(draws)
        if not (last or converged(*checks)[rows["term"] != LOG_PRIOR].all()):
            continue
        table = population_table(rows, draws, *checks)
        if unpooled is None:
            table = table if settled.converged else table.assign(status=NOT_CONVERGED)
            return Hierarchy(table, draws, {})
        z = np.moveaxis(_end_to_end(kept, "z", -1), 2, 0)[np.argsort(order)]
        own = joined(here.map(_visit_checks, in_blocks(z, _BLOCK)))
        lagging = np.flatnonzero(~converged(own["r_hat"], own["ess"]))
        if layout.levels == 1 and 0 < len(lagging) <= _FEW_LAGGING * len(z):
            places = np.argsort(order)[lagging]
            rng = generator(seed, "lagging", round_)
            z[lagging] = _caught_up(cohort, settled, unpooled, places, populations, z[lagging], rng)
            for name, values in _visit_checks(z[lagging]).items():
                own[name][lagging] = values
        if last or converged(own["r_hat"], own["ess"]).all():
            break
    visits = list(zip(in_blocks(given, _BLOCK), in_blocks(z, _BLOCK), strict=True))
    summaries = joined(here.map(partial(_summaries, cohort.scale), visits))
    return Hierarchy(table, draws, own | summaries)


def _unpooled(scale: NormalScale, draws: Floats, order: Ints) -> Unpooled:
    flat = draws.reshape(len(draws), -1, draws.shape[-1])
    return Unpooled(scale.scores(flat[order]), scale.log_prior)


def _run(
    cohort: Cohort,
    settled: Settled,
    unpooled: Unpooled | None,
    seed: int,
    job: tuple[int, int, Arrays],
) -> Arrays:
    """A team's round: its state at the end, and its snapshots."""
    round_, team, state = job
    rng = generator(seed, "hierarchy", round_, team)
    chains = Chains(settled, state, rng)
    if round_ == 0:
        for _ in range(ROUNDS[0]):
            chains.sweep(tuning=True)
    if unpooled is None:
        return _swept(chains, round_)
    unbounded = settled._replace(approximation=replace(settled.approximation, reach=np.inf))
    with ThreadPoolExecutor(cohort.threads) as pool:
        score = partial(cohort.log_likelihood, pool)
        return _swept(ExactChains(unbounded, chains.state, rng, score, unpooled), round_)


def _swept(chains: Chains, round_: int) -> Arrays:
    snapshots = []
    for sweep in range(1, ROUNDS[round_] + 1):
        chains.sweep(tuning=round_ == 0 or sweep <= _TUNING_SWEEPS)
        if sweep % (ROUNDS[round_] // _SNAPSHOTS) == 0:
            snapshots.append(chains.snapshot())
    stacked = {name: np.array([each[name] for each in snapshots]) for name in snapshots[0]}
    return chains.state | stacked


def _caught_up(
    cohort: Cohort,
    settled: Settled,
    unpooled: Unpooled,
    rows: Ints,
    populations: Floats,
    z: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Move some people's draws z (rows, CHAINS, draws, k) on, each under its own population.

    Such steps leave the posterior as it is, and spare everyone else another round.
    """
    few = Cohort([cohort.people[row] for row in rows], cohort.scale, cohort.predictors.among(rows))
    sites = Sites(*(each[rows] for each in settled.approximation.sites))
    approximation = Approximation(settled.approximation.x[rows], np.arange(len(rows) + 1), sites)
    settled = settled._replace(approximation=approximation)
    unpooled = replace(unpooled, draws=unpooled.draws[rows])
    score = partial(few.log_likelihood, None)
    starts = z.reshape(len(rows), -1, WIDTH, z.shape[-1]).transpose(1, 0, 3, 2)
    ends = []
    for population, start in zip(populations.reshape(len(starts), WIDTH, -1), starts, strict=True):
        chains = ExactChains(settled, {"population": population}, rng, score, unpooled)
        ends.append(chains.onward_from(floats(start), _CATCH_UP_SWEEPS))
    return np.transpose(ends, (1, 0, 3, 2)).reshape(z.shape)


def _end_to_end(rounds: Sequence[Sequence[Arrays]], name: str, lane_axis: int) -> Floats:
    """(CHAINS, draws, ...): each team's snapshots, one chain after another."""
    teams = (np.concatenate([each[team][name] for each in rounds]) for team in range(CHAINS))
    by_lane = np.array([np.moveaxis(team, lane_axis, 0) for team in teams])
    return by_lane.reshape(CHAINS, -1, *by_lane.shape[3:])


def _checks(draws: Floats) -> tuple[Floats, Floats]:
    """R-hat is taken in time order too, where it sees a drift that all chains share."""
    in_time = np.arange(CHAINS * draws.shape[1]).reshape(CHAINS, WIDTH, -1).swapaxes(1, 2)
    return diagnostics(draws, in_time.ravel())


def _visit_checks(z: Floats) -> Arrays:
    r_hats, sizes = zip(*map(_checks, z), strict=True)
    return {"r_hat": np.max(r_hats, axis=1), "ess": np.min(sizes, axis=1)}


def _summaries(scale: NormalScale, job: tuple[Sequence[Choices], Floats]) -> Arrays:
    pairs = zip(*job, strict=True)
    rows = [summary(scale, scale.model.likelihood(person), z) for person, z in pairs]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
