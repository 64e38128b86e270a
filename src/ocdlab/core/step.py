"""The one step by which every model plays every task: state and choice -> outcome and next state.

A task draws all of its luck before the first choice, and lays out what each choice would lead to.
These functions are plain Python that Numba can compile, so kernels and `Schedule.outcomes` share
them.
"""

from typing import Any, NamedTuple

import numpy as np

from ocdlab.core.arrays import Bools, Floats, Ints

AS_SCHEDULED = -1  # in `next_state`: the next trial's state does not depend on this choice


class Course(NamedTuple):
    """A schedule as kernels take it. `state` is a copy, which playing fills in.

    payoff, delay, next_state: (trials, states, options), with one state standing for all where
        they do not differ.
    """

    state: Ints
    missed: Bools
    shown: Bools
    payoff: Floats
    delay: Ints
    next_state: Ints


def step(course: Course, trial: int, choice: int, outcomes: Floats) -> None:
    """Play an answered trial. `outcomes` start at 0, and those of later trials hold what is due."""
    due, payoff = pay_out(course, trial, choice)
    outcomes[due] += payoff
    move_on(course, trial, choice)


def pay_out(course: Course, trial: Any, choice: Any) -> tuple[Any, Any]:
    """The trial on which a choice pays, and what it adds there. It works on arrays too."""
    here = layer(course, trial)
    due = trial + course.delay[trial, here, choice]
    shown_on = np.minimum(due, len(course.shown) - 1)
    is_shown = course.shown[shown_on] & (shown_on == due)
    return shown_on, course.payoff[trial, here, choice] * is_shown


def move_on(course: Course, trial: int, choice: int) -> None:
    """Fill in the state that a choice leads to. Whoever misses a trial stays where they are."""
    following = course.next_state[trial, layer(course, trial), choice]
    if following != AS_SCHEDULED:
        for later in range(trial + 1, len(course.state)):
            course.state[later] = following
            if not course.missed[later]:
                break


def layer(course: Course, trial: Any) -> Any:
    """The trial's state, as an index into the course's tables."""
    return course.state[trial] * (course.payoff.shape[1] > 1)
