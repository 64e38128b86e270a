"""The one step by which every model plays every task: state and choice -> outcome and next state.

A task draws all of its luck before the first choice, and lays out what each choice would lead to.
These functions are plain Python that Numba can compile, so kernels and `Schedule.outcomes` share
them. Several players can face the same luck side by side, provided that no state depends on a
choice.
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


def pay_out(course: Course, trial: Any, state: Any, option: Any) -> tuple[Any, Any]:
    """The trial on which a choice pays, and what it adds there. It works on arrays too."""
    due = trial + course.delay[trial, state, option]
    shown_on = np.minimum(due, len(course.shown) - 1)
    is_shown = course.shown[shown_on] & (shown_on == due)
    return shown_on, course.payoff[trial, state, option] * is_shown


def step(course: Course, trial: int, choices: Floats, outcomes: Floats) -> None:
    """Play an answered trial, whose row of `choices` is filled in.

    choices, outcomes: (trials, players). Outcomes start at 0, and later rows hold what is due.
    """
    n_trials, n_states, n_options = course.payoff.shape
    here = course.state[trial] if n_states > 1 else 0
    for option in range(n_options):
        due, payoff = pay_out(course, trial, here, option)
        for player in range(choices.shape[1]):
            outcomes[due, player] += payoff if choices[trial, player] == option else 0.0
    following = course.next_state[trial, here, int(choices[trial, 0])]
    if following != AS_SCHEDULED:
        for later in range(trial + 1, n_trials):  # whoever misses a trial stays where they are
            course.state[later] = following
            if not course.missed[later]:
                break
