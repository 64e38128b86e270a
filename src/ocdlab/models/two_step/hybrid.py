"""The hybrid of model-based and model-free learning, in the form of Kool et al. (2016).

For the first choice a, the second state s and the second choice b, with all values starting at 0:

    MB(a) = sum over s of T(s | a) * max over b of Q2(s, b)
    P(a) ~ exp(beta1 * (w * MB(a) + (1 - w) * Q1(a) + stickiness * [a was the last first choice]))
    P(b) ~ exp(beta2 * Q2(s, b))
    d1 = Q2(s, b) - Q1(a)                       d2 = outcome - Q2(s, b)
    Q1(a) += alpha1 * (d1 + nu * d2)            Q2(s, b) += alpha2 * d2

nu is nu_pos where d2 > 0, and otherwise nu_neg. Each other value loses the share `decay`. T is
`p_usual` in the direction seen more often so far, and 0.5 while the counts tie.

Scoring, recording and playing share the steps below, for WIDTH points at once.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from ocdlab.compute.borrowing import borrowed
from ocdlab.compute.jit import inline, kernel
from ocdlab.compute.lanes import (
    WIDTH,
    Lanes,
    empty_rows,
    exp,
    fill_lanes,
    first_lane,
    load,
    spread,
    store,
    where,
)
from ocdlab.compute.step import step
from ocdlab.core.arrays import Bools, Floats, Ints, floats, ints
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.model import JointScorer
from ocdlab.core.schedule import Schedule, choice_noise
from ocdlab.core.step import Course
from ocdlab.models.two_step.steps import FIRST_STATE, STEPS

# The order of a point's columns.
PARAMETERS = (
    *("alpha1", "alpha2", "beta1", "beta2", "nu_pos", "nu_neg"),
    *("w", "stickiness", "decay", "p_usual"),
)
ALPHA1, ALPHA2, BETA1, BETA2, NU_POS, NU_NEG, W, STICKINESS, DECAY, P_USUAL = range(10)

# One array of rows holds the point, and then the values by state and option.
_VALUES = len(PARAMETERS)
_N_VALUES = 6
_N_ROWS = _VALUES + _N_VALUES
# The columns of a record. The lead is the log odds of option 1.
_LEAD, _VALUE, _ERROR, _MODEL_BASED = range(4)
_NOT_WANTED = np.empty((0, 0))
_TRIALS_PER_LOG = 256  # each multiplies the softmax denominators by at most 4


def scorer(people: Sequence[Choices]) -> JointScorer:
    return partial(_score, *_arrays(people), _NOT_WANTED)


def predict(choices: Choices, point: Floats) -> Floats:
    lead = np.nan_to_num(_record(choices, point)[:, _LEAD])
    lead[choices.n_offered[choices.state] == 1] = -np.inf
    return expit(np.column_stack([-lead, lead]))


def trialwise(choices: Choices, point: Floats) -> dict[str, Floats]:
    """The chosen option's model-free and model-based values, and the error: d1 and then d2."""
    record = _record(choices, point)
    return {
        "value": record[:, _VALUE],
        "prediction_error": record[:, _ERROR],
        "model_based_value": record[:, _MODEL_BASED],
    }


def play(schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
    course = schedule.course()
    blank = schedule.blank()
    noise = choice_noise(schedule, rng)
    choice, outcome = _play(
        course, blank.learned_from, int(blank.n_offered[-1]), noise, floats(point[None])
    )
    return schedule.played(choice, outcome, course.state)


def _arrays(people: Sequence[Choices]) -> tuple[Ints, Ints, Floats, Bools, Ints, Ints]:
    return (
        np.concatenate([each.state for each in people]),
        np.concatenate([each.choice for each in people]),
        np.concatenate([each.outcome for each in people]),
        np.concatenate([each.learned_from for each in people]),
        ints([each.n_offered[-1] for each in people]),
        ints(np.cumsum([0, *map(len, people)])),
    )


def _record(choices: Choices, point: Floats) -> Floats:
    record = np.full((len(choices), _MODEL_BASED + 1), np.nan)
    _score(*_arrays([choices]), record, ints([0, 1]), floats(point[None]))
    return record


@inline
def _start(rows: Floats, points: Floats, first: int) -> None:
    fill_lanes(rows, points, first)
    for row in range(_VALUES, _N_ROWS):
        store(rows, row, 0.0)


@inline
def _value(rows: Floats, state: int, option: int) -> Lanes:
    return load(rows, _VALUES + 2 * state + option)


@inline
def _best(rows: Floats, state: int, n_second: int) -> Lanes:
    return max(_value(rows, state, 0), _value(rows, state, n_second - 1))


@inline
def _model_based(rows: Floats, option: int, n_second: int, common_lead: int) -> Lanes:
    """`common_lead` is the number of common transitions so far, less that of rare ones."""
    direction = int(common_lead > 0) - int(common_lead < 0)
    usual = 0.5 + direction * (load(rows, P_USUAL) - 0.5)
    own = _best(rows, 1 + option, n_second)
    other = _best(rows, 2 - option, n_second)
    return usual * own + (1.0 - usual) * other


@inline
def _first_lead(rows: Floats, n_second: int, common_lead: int, last: int) -> Lanes:
    """The log odds of choosing option 1 at the first step."""
    planned = _model_based(rows, 1, n_second, common_lead)
    planned -= _model_based(rows, 0, n_second, common_lead)
    cached = _value(rows, FIRST_STATE, 1) - _value(rows, FIRST_STATE, 0)
    repeat = load(rows, STICKINESS) * (int(last == 1) - int(last == 0))
    w = load(rows, W)
    return load(rows, BETA1) * (w * planned + (1.0 - w) * cached + repeat)


@inline
def _second_lead(rows: Floats, state: int) -> Lanes:
    return load(rows, BETA2) * (_value(rows, state, 1) - _value(rows, state, 0))


@inline
def _learn(
    rows: Floats, first: int, state: int, second: int, outcome: float
) -> tuple[Lanes, Lanes]:
    """Update the values, and return the two errors."""
    first_value = _value(rows, FIRST_STATE, first)
    second_value = _value(rows, state, second)
    first_error = second_value - first_value
    second_error = outcome - second_value
    nu = where(second_error > 0.0, load(rows, NU_POS), load(rows, NU_NEG))
    kept = 1.0 - load(rows, DECAY)
    for row in range(_VALUES, _N_ROWS):
        store(rows, row, kept * load(rows, row))
    first_value += load(rows, ALPHA1) * (first_error + nu * second_error)
    second_value += load(rows, ALPHA2) * second_error
    store(rows, _VALUES + 2 * FIRST_STATE + first, first_value)
    store(rows, _VALUES + 2 * state + second, second_value)
    return first_error, second_error


@inline
def _transition(first: int, state: int) -> int:
    """1 if it was common, and -1 if it was rare."""
    return 1 if state == 1 + first else -1


@inline
def _softmax_terms(lead: Lanes, choice: int) -> tuple[Lanes, Lanes]:
    """The choice's chance is exp(first) / second, of which neither can overflow."""
    return min((2 * choice - 1) * lead, 0.0), 1.0 + exp(-abs(lead))


@kernel
def _score(
    state: Ints,
    choice: Ints,
    outcome: Floats,
    learns: Bools,
    n_second: Ints,
    starts: Ints,
    record: Floats,
    edges: Ints,
    points: Floats,
) -> Floats:
    """Each point's log likelihood. People's trials lie end to end, and begin at `starts`."""
    scores = np.empty(len(points) + WIDTH)
    rows = empty_rows(_N_ROWS)
    for person in range(len(n_second)):
        own = slice(starts[person], starts[person + 1])
        for batch in range(edges[person], edges[person + 1], WIDTH):
            _start(rows, points, batch)
            total = _followed(
                rows, state[own], choice[own], outcome[own], learns[own], n_second[person], record
            )
            store(scores[batch:], 0, total)  # spare lanes spill into places that are filled later
    return scores[: len(points)]


@inline
def _followed(
    rows: Floats,
    state: Ints,
    choice: Ints,
    outcome: Floats,
    learns: Bools,
    n_second: int,
    record: Floats,
) -> Lanes:
    """One person's log likelihood. If `record` has rows, the first lane's course is put there."""
    total = spread(0.0)
    denominators = spread(1.0)
    common_lead = 0
    last = MISSED
    for at in range(0, len(state), STEPS):
        if at % (STEPS * _TRIALS_PER_LOG) == 0 and at > 0:
            total -= math.log(denominators)
            denominators = spread(1.0)
        first = choice[at]
        if first == MISSED:
            continue
        reached = state[at + 1]
        second = choice[at + 1]
        first_lead = _first_lead(rows, n_second, common_lead, last)
        shortfall, denominator = _softmax_terms(first_lead, first)
        total += shortfall
        denominators *= denominator
        second_lead = _second_lead(rows, reached)
        if n_second > 1:
            shortfall, denominator = _softmax_terms(second_lead, second)
            total += shortfall
            denominators *= denominator
        if len(record):
            record[at, _LEAD] = first_lane(first_lead)
            record[at + 1, _LEAD] = first_lane(second_lead)
            record[at, _VALUE] = first_lane(_value(rows, FIRST_STATE, first))
            record[at + 1, _VALUE] = first_lane(_value(rows, reached, second))
            planned = _model_based(rows, first, n_second, common_lead)
            record[at, _MODEL_BASED] = first_lane(planned)
        if learns[at + 1]:
            first_error, second_error = _learn(rows, first, reached, second, outcome[at + 1])
            if len(record):
                record[at, _ERROR] = first_lane(first_error)
                record[at + 1, _ERROR] = first_lane(second_error)
        common_lead += _transition(first, reached)
        last = first
    return total - math.log(denominators)


@kernel
def _play(
    owned_course: Course, learns: Bools, n_second: int, noise: Floats, points: Floats
) -> tuple[Ints, Floats]:
    course = borrowed(owned_course)
    choices = np.full(len(noise), MISSED)
    outcomes = np.zeros(len(noise))
    rows = empty_rows(_N_ROWS)
    _start(rows, points, 0)
    common_lead = 0
    last = MISSED
    for at in range(0, len(noise), STEPS):
        if course.missed[at]:
            continue
        lead = first_lane(_first_lead(rows, n_second, common_lead, last))
        first = int(lead + noise[at, 1] > noise[at, 0])
        choices[at] = first
        step(course, at, first, outcomes)
        reached = course.state[at + 1]
        lead = first_lane(_second_lead(rows, reached))
        second = int(n_second > 1 and lead + noise[at + 1, 1] > noise[at + 1, 0])
        choices[at + 1] = second
        step(course, at + 1, second, outcomes)
        if learns[at + 1]:
            _learn(rows, first, reached, second, outcomes[at + 1])
        common_lead += _transition(first, reached)
        last = first
    return choices, outcomes
