"""A cohort simulated again from its estimates, and group means by which to compare the two."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import Runner, in_blocks, joined
from ocdlab.core.arrays import Arrays, Floats
from ocdlab.core.choices import Choices
from ocdlab.core.model import Model
from ocdlab.core.seeds import generator
from ocdlab.core.task import Task
from ocdlab.workflows.groups.findings import Finding, Findings, Sample
from ocdlab.workflows.measures import late_totals, performance
from ocdlab.workflows.replay import play_again

RUNS_PER_GROUP = 100  # at least; every member is simulated equally often
_BLOCK = 100


class _Run(NamedTuple):
    person: Choices
    point: Floats
    repeat: int


def observed_means(sample: Sample, people: Sequence[Choices], task: Task | None) -> Findings:
    rows = sample.measures.index
    scores = performance([people[row] for row in rows], task).set_axis(rows)
    yield from _means("observed", sample.measures["group"], scores, sample.sessions)


def simulated_means(
    sample: Sample, people: Sequence[Choices], model: Model, task: Task, seed: int, runner: Runner
) -> Findings:
    """Each person plays again, on their own schedule where the task can rebuild it."""
    fitted = sample.measures.dropna(subset=model.free_names)
    if fitted.empty:
        return
    sizes = fitted.groupby("group")["group"].transform("size")
    rows = fitted.index.repeat(np.ceil(RUNS_PER_GROUP / sizes).astype(int))
    points = fitted.loc[rows, model.free_names].to_numpy(float)
    repeats = rows.to_series().groupby(level=0).cumcount()
    runs = list(map(_Run, [people[row] for row in rows], points, repeats))
    work = partial(_play_again, model, task, seed, sample.totals)
    runner = runner.for_python(len(people)) or replace(runner, workers=1)
    played = joined(runner.map(work, in_blocks(runs, _BLOCK)))
    sessions = None
    if sample.sessions is not None:
        whose = rows.repeat(played.pop("sessions"))
        totals = pd.DataFrame(played.pop("totals"), whose, sample.totals)
        totals = totals.assign(session=played.pop("session")).rename_axis("row")
        averaged = totals.groupby(["row", "session"]).mean().reset_index()
        sessions = averaged.merge(sample.sessions[["row", "session"]])
    scores = pd.DataFrame(played, rows).groupby(level=0).mean()
    yield from _means("simulated", fitted["group"], scores, sessions)


def _play_again(
    model: Model, task: Task, seed: int, kinds: list[str], runs: Sequence[_Run]
) -> Arrays:
    played: list[Choices] = []
    for person, point, repeat in runs:
        rng = generator(seed, "again", person.participant, person.visit, repeat)
        played.extend(play_again(model, task, person, point[None], rng))
    scores = {name: values.to_numpy() for name, values in performance(played, task).items()}
    if not kinds:
        return scores
    by_kind = map(task.session_totals, played)
    totals = [np.column_stack([own[kind] for kind in kinds]) for own in by_kind]
    return scores | {
        "totals": np.concatenate(totals),
        "sessions": np.array([len(each) for each in totals]),
        "session": np.concatenate([np.arange(len(each)) + 1 for each in totals]),
    }


def _means(
    source: str, group: pd.Series, scores: pd.DataFrame, sessions: pd.DataFrame | None
) -> Findings:
    if sessions is not None:
        scores = scores.join(late_totals(sessions))
        by_session = sessions.drop(columns="row").assign(group=sessions["row"].map(group))
        rows = _mean_and_error(by_session, ["group", "session"])
        yield Finding("session_means", rows).labelled(source=source)
    rows = _mean_and_error(scores.assign(group=group), ["group"])
    yield Finding("means", rows).labelled(source=source)


def _mean_and_error(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    values = table.melt(keys, var_name="measure").groupby(["measure", *keys], sort=False)["value"]
    return values.agg(n="count", mean="mean", standard_error="sem").reset_index()
