"""Simulating the separate-trace learner. Points have the columns of `PARAMETERS`."""

import math
from collections.abc import Callable

import numpy as np

from ocdlab.compute.borrowing import borrowed, keep_alive
from ocdlab.compute.jit import kernel
from ocdlab.compute.lanes import empty_rows, first_lane, load, spread, store, where
from ocdlab.compute.step import move_on, pay_out
from ocdlab.core.arrays import Bools, Floats, Ints
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.schedule import Schedule, choice_noise
from ocdlab.core.step import Course
from ocdlab.models.traces.choosing import has_lapses, log_odds
from ocdlab.models.traces.kernels import offered_for
from ocdlab.models.traces.lazy_traces import (
    after_choice,
    before_choice,
    end_episode,
    n_offered,
    new_memory,
    start,
)

Player = Callable[[Floats], tuple[Floats, Floats]]  # points -> choices, outcomes (trials, WIDTH)


def play(rule: int, schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
    course = schedule.course()
    noise = choice_noise(schedule, rng)
    choices, outcomes = _player(rule, schedule, course, noise)(point[None])
    return schedule.played(choices[:, 0], outcomes[:, 0], course.state)


def lanes_player(rule: int, schedule: Schedule, noise: Floats) -> Player:
    """Plays up to WIDTH points at a call, all under the same noise."""
    if schedule.next_state is not None:
        raise ValueError("Lanes share their states, so none may depend on a choice.")
    return _player(rule, schedule, schedule.course(), noise)


def _player(rule: int, schedule: Schedule, course: Course, noise: Floats) -> Player:
    blank = schedule.blank()
    offered = offered_for(rule, blank)
    trials = (course, blank.learned_from, blank.opens_episode, blank.stimulus, noise)
    return lambda points: _play(rule, *trials, offered(points), points)


@kernel
def _play(
    rule: int,
    owned_course: Course,
    learns: Bools,
    opens_episode: Bools,
    stimulus: Ints,
    noise: Floats,
    offered: Ints | None,
    points: Floats,
) -> tuple[Floats, Floats]:
    n_trials = len(noise)
    choices = empty_rows(n_trials)
    outcomes = empty_rows(n_trials)
    owned_memory = new_memory(rule, points.shape[1], n_trials, offered, stimulus)
    memory = borrowed(owned_memory)
    course = borrowed(owned_course)
    start(memory, points, 0)
    lapses = has_lapses(memory)
    for trial in range(n_trials):
        store(outcomes, trial, 0.0)
    for trial in range(n_trials):
        if opens_episode[trial]:
            end_episode(memory, trial)
        if course.missed[trial]:
            store(choices, trial, MISSED)
            continue
        here = course.state[trial]
        before_choice(memory, here, trial)
        choice = spread(0.0)
        best = spread(-math.inf)
        for option in range(n_offered(memory, here)):
            appeal = log_odds(memory, here, option, lapses) + noise[trial, option]
            choice = where(appeal > best, option, choice)
            best = max(best, appeal)
        store(choices, trial, choice)
        for option in range(n_offered(memory, here)):
            due, payoff = pay_out(course, trial, option)
            store(outcomes, due, load(outcomes, due) + where(choice == option, payoff, 0.0))
        move_on(course, trial, int(first_lane(choice)))
        after_choice(memory, here, trial, choice, load(outcomes, trial), learns[trial])
    keep_alive(owned_memory)
    return choices, outcomes
