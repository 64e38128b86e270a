"""The logistic regression of repeating the first choice on the trial before (Daw et al. 2011).

    log odds of staying = intercept + reward * r + transition * t + reward_transition * r * t

r is 1 after a reward and otherwise -1, and t is 1 after a common transition and otherwise -1. So a
person's trials reduce to four binomial cells. The model takes every other choice to be a guess,
which adds a constant to its log likelihood and puts it on the same footing as the learners'.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from ocdlab.compute.borrowing import borrowed
from ocdlab.compute.jit import inline, kernel
from ocdlab.compute.lanes import WIDTH, empty_rows, fill_lanes, load, softplus, spread, store
from ocdlab.compute.step import step
from ocdlab.core.arrays import Bools, Floats, Ints, floats
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.model import JointScorer
from ocdlab.core.schedule import Schedule, choice_noise
from ocdlab.core.step import Course
from ocdlab.models.two_step.steps import (
    CELLS,
    NO_PAIR,
    STEPS,
    cell_of,
    last_first_choice,
    pair_cells,
)

# By cell: 1, r, t and r * t.
_DESIGN = floats([[1, r, t, r * t] for r in (1, -1) for t in (1, -1)])
_cell_of = inline(cell_of)


def counts(choices: Choices) -> tuple[Floats, Floats]:
    """By cell: the stays, and the pairs of trials."""
    cells = pair_cells(choices)
    paired = cells != NO_PAIR
    stayed = choices.choice[::STEPS] == last_first_choice(choices)
    stays = np.bincount(cells[paired], stayed[paired], len(CELLS))
    return floats(stays), floats(np.bincount(cells[paired], None, len(CELLS)))


def scorer(people: Sequence[Choices]) -> JointScorer:
    stays, pairs = map(floats, zip(*map(counts, people), strict=True))
    guesses = floats([each.chance for each in people]) + pairs.sum(axis=1) * math.log(2)
    return partial(_score, stays, pairs, guesses)


def predict(choices: Choices, point: Floats) -> Floats:
    cells = pair_cells(choices)
    to_stay = np.where(cells == NO_PAIR, 0.0, (_DESIGN @ point)[cells])
    lead = np.where(choices.n_offered[choices.state] == 1, -np.inf, 0.0)
    lead[::STEPS] = np.where(last_first_choice(choices) == 1, to_stay, -to_stay)
    return expit(np.column_stack([-lead, lead]))


def play(schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
    course = schedule.course()
    blank = schedule.blank()
    noise = choice_noise(schedule, rng)
    choice, outcome = _play(
        course, blank.learned_from, int(blank.n_offered[-1]), noise, _DESIGN @ point
    )
    return schedule.played(choice, outcome, course.state)


@kernel
def _score(stays: Floats, pairs: Floats, guesses: Floats, edges: Ints, points: Floats) -> Floats:
    scores = np.empty(len(points) + WIDTH)
    point = empty_rows(points.shape[1])
    for person in range(len(guesses)):
        for first in range(edges[person], edges[person + 1], WIDTH):
            fill_lanes(point, points, first)
            total = spread(guesses[person])
            for cell in range(len(_DESIGN)):
                log_odds = spread(0.0)
                for term in range(len(point)):
                    log_odds += _DESIGN[cell, term] * load(point, term)
                total += stays[person, cell] * log_odds - pairs[person, cell] * softplus(log_odds)
            store(scores[first:], 0, total)  # spare lanes spill into places that are filled later
    return scores[: len(points)]


@kernel
def _play(
    owned_course: Course, learns: Bools, n_second: int, noise: Floats, log_odds: Floats
) -> tuple[Ints, Floats]:
    course = borrowed(owned_course)
    choices = np.full(len(noise), MISSED)
    outcomes = np.zeros(len(noise))
    lead = 0.0  # of option 1 at the first step
    for at in range(0, len(noise), STEPS):
        if course.missed[at]:
            lead = 0.0
            continue
        first = int(lead + noise[at, 1] > noise[at, 0])
        choices[at] = first
        step(course, at, first, outcomes)
        choices[at + 1] = int(n_second > 1 and noise[at + 1, 1] > noise[at + 1, 0])
        step(course, at + 1, choices[at + 1], outcomes)
        cell = _cell_of(outcomes[at + 1], course.state[at + 1] == 1 + first)
        lead = (2 * first - 1) * log_odds[cell] if learns[at + 1] else 0.0
    return choices, outcomes
