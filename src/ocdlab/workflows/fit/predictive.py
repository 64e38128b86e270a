"""Predictive checks: people's learning curves and overall behaviour, beside a fitted model's.

With their task, each person plays it again. Without one, each choice is drawn from the model's
one-step-ahead prediction after the person's real history, which is a weaker check. The task says
what is counted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ocdlab.compute.blocks import Runner, in_blocks, joined
from ocdlab.core.arrays import Arrays, Bools, Floats, Ints, floats, ints
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.model import Model
from ocdlab.core.seeds import generator
from ocdlab.core.task import Task
from ocdlab.data.packing import to_table
from ocdlab.fitting.estimates import CohortFit
from ocdlab.registry import measuring_task
from ocdlab.workflows.measures import KEYS, keys_of
from ocdlab.workflows.replay import can_play_again, play_again

REPLICAS = 19  # the range of 19 replicas holds a twentieth 90% of the time
BINS = 10
# No model is exact, and a large group shows that. So a failure has to be large as well as clear.
MAX_GAP = 0.05  # between a group's curve and the model's, on average
MIN_INSIDE = 2 / 3  # of a group's people
_MARGIN = 0.25  # of the range's width, by which a person may lie outside it
_BLOCK = 16


@dataclass(frozen=True, eq=False)
class Predictions:
    """Its tables have observed shares, with the model's mean and 90% range (`low`, `high`).

    keys: the visits that were fitted, with their rows in the fit as the index.
    tallies: (keys, 1 + REPLICAS, measures, BINS, 2): how often each check was met, and how often
        it could be. The observed come first.
    task: the one that said what to count.
    replayed: whether it was played again, or choices were predicted one step ahead.
    """

    keys: pd.DataFrame
    measures: list[str]
    tallies: Floats
    task: Task
    replayed: bool

    def among(self, kept: Bools) -> "Predictions":
        """`kept` has a value for each row of the fit."""
        own = kept[self.keys.index]
        keys = self.keys[own].set_axis((kept.cumsum() - 1)[self.keys.index[own]])
        return replace(self, keys=keys, tallies=self.tallies[own])

    @cached_property
    def checks(self) -> pd.DataFrame:
        """Each visit's overall shares, and whether they lie `inside` the range."""
        cells = self.keys.merge(pd.DataFrame({"measure": self.measures}), how="cross")
        table = _compared(cells, self.tallies.sum(axis=3).swapaxes(0, 1))
        return table.assign(inside=_inside(table))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The cohort's, by `measure` and `part`, which is a tenth of the task's `span`."""
        return _compared(_parts(self.measures), self.tallies.sum(axis=0))

    def personal_curves(self) -> pd.DataFrame:
        cells = self.keys.merge(_parts(self.measures), how="cross")
        return _compared(cells, self.tallies.swapaxes(0, 1))

    def misfits(self, everyone: pd.DataFrame) -> Bools:
        """Which of these keys lie well outside a range. By chance, a tenth lie just outside."""
        checks = self.checks
        margin = _MARGIN * (checks["high"] - checks["low"])
        far = ~checks["observed"].between(checks["low"] - margin, checks["high"] + margin)
        return pd.MultiIndex.from_frame(everyone).isin(pd.MultiIndex.from_frame(checks[far][KEYS]))

    def by_group(self, group: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each group's curves, and its checks with whether each `passed`."""
        curves = {}
        checks = {}
        for name, rows in group[self.keys.index].groupby(group, sort=False).groups.items():
            part = self.among(group.index.isin(rows))
            curves[name] = part.curves
            checks[name] = part._judged()
        return _stacked(curves), _stacked(checks)

    def _judged(self) -> pd.DataFrame:
        table = _compared(pd.DataFrame({"measure": self.measures}), self.tallies.sum(axis=(0, 3)))
        people = self.checks.groupby("measure")["inside"].agg(n="size", share_inside="mean")
        curves = self.curves.assign(
            gap=(self.curves["observed"] - self.curves["predicted"]).abs(),
            inside=_inside(self.curves),
        )
        points = curves.groupby("measure").agg(gap=("gap", "mean"), curve_inside=("inside", "mean"))
        table = table.join(people.join(points), on="measure", how="inner")
        n_inside = (table["share_inside"] * table["n"]).round()
        by_chance = special.bdtr(n_inside, table["n"], 0.9) > 0.001
        misses_people = (table["share_inside"] < MIN_INSIDE) & ~by_chance
        misses_curve = (table["curve_inside"] < 0.5) & (table["gap"] > MAX_GAP)
        return table.assign(passed=~(misses_people | misses_curve))


def observed_curves(people: Sequence[Choices], task: Task) -> pd.DataFrame:
    """The columns measure, part and observed."""
    tallies = np.sum([_tally(task, [(each, each.choice)])[0] for each in people], axis=0)
    return _parts(_names(task, people)).assign(observed=_shares(tallies).ravel()).dropna()


def predictive_checks(
    fit: CohortFit, people: Sequence[Choices], task: Task | None, seed: int, runner: Runner
) -> Predictions:
    replayed = can_play_again(task, people)
    counting = measuring_task(people, task if replayed else None)
    rows, points = _replica_points(fit)
    people = [people[row] for row in rows]
    jobs = list(zip(in_blocks(people, _BLOCK), in_blocks(points, _BLOCK), strict=True))
    work = partial(_tallies, fit.model, counting, replayed, seed)
    runner = runner.for_python(len(people)) or replace(runner, workers=1)
    tallies = joined(runner.map(work, jobs, "Checking the model"))["tallies"]
    keys = keys_of(people).set_axis(rows)
    return Predictions(keys, _names(counting, people), tallies, counting, replayed)


def simulated_choices(
    fit: CohortFit, people: Sequence[Choices], made: Predictions, seed: int, replicas: int
) -> pd.DataFrame:
    """The first replicas behind these checks, as a trial table.

    One step ahead, a choice that was drawn has no outcome of its own.
    """
    rows, points = _replica_points(fit)
    played: list[list[Choices]] = [[] for _ in range(replicas)]
    for row, own in zip(rows, points, strict=True):
        person = people[row]
        who: dict[str, Any] = {"participant": person.participant, "visit": person.visit}
        again = _replicas(fit.model, made.task, made.replayed, seed, person, own[:replicas])
        for replica, (history, choice) in zip(played, again, strict=True):
            replica.append(replace(history, choice=ints(choice), **who))
    table = _stacked(dict(enumerate(map(to_table, played), 1)), "replica")
    if not made.replayed:
        table = table.drop(columns="outcome", errors="ignore")
    return table.assign(simulated=True)


def _replica_points(fit: CohortFit) -> tuple[Ints, Floats]:
    """The rows that were fitted, and for each the points (REPLICAS, k) to simulate from."""
    rows = fit.fitted_rows
    if fit.draws is None:
        return rows, fit.points[rows, None].repeat(REPLICAS, axis=1)
    draws = fit.draws.reshape(len(fit.draws), -1, len(fit.model.free))
    return rows, floats(draws[:, :: draws.shape[1] // REPLICAS][rows, :REPLICAS])


def _replicas(
    model: Model, task: Task, replayed: bool, seed: int, person: Choices, points: Floats
) -> Iterator[tuple[Choices, Ints]]:
    """For each point, a history and the choices that were made after each trial of it."""
    rng = generator(seed, "checks", person.participant, person.visit)
    if replayed:
        return ((each, each.choice) for each in play_again(model, task, person, points, rng))
    return ((person, _one_step_ahead(model, person, point, rng)) for point in points)


def _one_step_ahead(model: Model, person: Choices, point: Floats, rng: np.random.Generator) -> Ints:
    edges = model.predict(person, point).cumsum(axis=1)[:, :-1]
    drawn = (rng.random((len(person), 1)) > edges).sum(axis=1)
    return np.where(person.choice == MISSED, MISSED, drawn)


def _tallies(
    model: Model, task: Task, replayed: bool, seed: int, job: tuple[Sequence[Choices], Floats]
) -> Arrays:
    tallies = []
    for person, points in zip(*job, strict=True):
        histories = [
            (person, person.choice),
            *_replicas(model, task, replayed, seed, person, points),
        ]
        tallies.append(_tally(task, histories))
    return {"tallies": np.array(tallies)}


def _tally(task: Task, histories: Sequence[tuple[Choices, Ints]]) -> Floats:
    """(histories, measures, BINS, 2): how often each check was met, and how often it could be."""
    met = np.hstack([[*task.checks(history, choice).values()] for history, choice in histories])
    progress = [task.progress(history) for history, _ in histories]
    first_part = np.arange(len(histories)).repeat(list(map(len, progress))) * BINS
    part = first_part + (np.concatenate(progress) * BINS + 1e-9).astype(int)
    counts = np.empty((len(histories), len(met), BINS, 2))
    for measure, own in enumerate(met):
        could = np.flatnonzero(~np.isnan(own))
        for place, weights in enumerate((own[could], None)):
            sums = np.bincount(part[could], weights, len(histories) * BINS)
            counts[:, measure, :, place] = sums.reshape(-1, BINS)
    return counts


def _names(task: Task, people: Sequence[Choices]) -> list[str]:
    return list(task.checks(people[0], people[0].choice))


def _parts(measures: list[str]) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product([measures, range(1, BINS + 1)], names=["measure", "part"])
    return cells.to_frame(False)


def _compared(cells: pd.DataFrame, tallies: Floats) -> pd.DataFrame:
    """From tallies (1 + REPLICAS, ..., 2), over the replicas in which a check applied at all."""
    shares = _shares(tallies).reshape(len(tallies), -1)
    replicas = shares[1:]
    sums = np.stack([np.nansum(replicas, axis=0), (~np.isnan(replicas)).sum(axis=0)], axis=-1)
    table = cells.assign(
        observed=shares[0],
        predicted=_shares(sums),
        low=np.fmin.reduce(replicas),
        high=np.fmax.reduce(replicas),
    )
    return table.dropna().reset_index(drop=True)


def _shares(tallies: Floats) -> Floats:
    return tallies[..., 0] / np.where(tallies[..., 1] > 0, tallies[..., 1], np.nan)


def _inside(table: pd.DataFrame) -> pd.Series:
    return table["observed"].between(table["low"], table["high"])


def _stacked(tables: dict, label: str = "group") -> pd.DataFrame:  # type: ignore[type-arg]
    return pd.concat(tables, names=[label]).reset_index(label).reset_index(drop=True)
