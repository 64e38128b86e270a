"""People played again: a model, in their place, on the task that they met."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ocdlab.core.arrays import Floats
from ocdlab.core.choices import Choices
from ocdlab.core.errors import InputError
from ocdlab.core.model import Model
from ocdlab.core.seeds import generator
from ocdlab.core.task import Schedule, Task


def can_play_again(task: Task | None, people: Sequence[Choices]) -> bool:
    """Whether the task knows these people's trials, or at least has their labels."""
    if task is None or not supplies_columns(task, people[0].columns):
        return False
    known = task.schedule(generator(0)).options
    return all(
        task.recognises(person)
        or all(set(labels) <= set(known.get(state, ())) for state, labels in person.options.items())
        for person in people
    )


def supplies_columns(task: Task, columns: Iterable[str]) -> bool:
    """Whether a model that reads these columns can play the task."""
    return set(columns) <= task.schedule(generator(0)).columns.keys()


def play_again(
    model: Model, task: Task, person: Choices, points: Floats, rng: np.random.Generator
) -> Iterator[Choices]:
    """Once for each point. A schedule that took no luck to make serves them all."""
    lucky = True
    for point in points:
        if lucky:
            before = rng.bit_generator.state
            schedule = _schedule_of(person, task, rng)
            lucky = rng.bit_generator.state != before
        yield model.play(schedule, point, rng)


def _schedule_of(person: Choices, task: Task, rng: np.random.Generator) -> Schedule:
    """The person's own if the task can rebuild it, else a new one as long."""
    schedule = task.replay(person, rng)
    if schedule is None:
        with contextlib.suppress(InputError):  # not every task has every length
            task = task.with_trials(person.n_trials)
        schedule = task.schedule(rng)
    if len(schedule) > len(person):
        schedule = schedule.part(slice(len(person)))
    if len(schedule) < len(person):
        return schedule
    own: dict[str, Any] = {"reset": person.reset, "episode": person.episode}
    own["no_feedback"] = None if person.feedback is None else ~person.feedback
    changes = {
        name: values
        for name, values in own.items()
        if values is not None and not np.array_equal(values, getattr(schedule, name))
    }
    return replace(schedule, **changes) if changes else schedule
