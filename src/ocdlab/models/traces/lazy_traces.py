"""The learner's weights and traces through a sequence of trials, for WIDTH parameter sets at once.

The rule changes every weight on every trial. But between two visits to a state its traces only
decay, so its weights can catch up when they are next needed: over trials u to t - 1,

    q += trace+(u) * sum_j nu+^j good(u + j) + trace-(u) * sum_j nu-^j bad(u + j),

and the two sums serve all of the state's options. A stimulus's own weight catches up likewise.
Likelihood, simulation and trial-wise output all call `before_choice` and `after_choice` on every
answered trial, and skip the missed ones.

With a discount, an error is known only on the next answered trial. SARSA needs that trial's choice
too, which is therefore made before the error is learned from.
"""

from typing import NamedTuple

import numpy as np

from ocdlab.compute.jit import inline
from ocdlab.compute.lanes import Lanes, any_lane, empty_rows, fill_lanes, load, spread, store, where
from ocdlab.core.arrays import Floats, Ints
from ocdlab.models.traces import rivals
from ocdlab.models.traces import rule as steps

# The order of a point's columns. The rivals' columns follow, or are all left out.
PARAMETERS = ("alpha_pos", "alpha_neg", "beta", "nu_pos", "nu_neg", "discount")
ALPHA_POS, ALPHA_NEG, BETA, NU_POS, NU_NEG, DISCOUNT = range(6)
RATE_ASYMMETRY, REPETITION, HABIT_MEMORY, GENERALISATION = range(6, 10)
FORGETTING, BASELINE, ZERO_POINT, CURVATURE, LAPSES = range(10, 15)

# The places in `Memory.marks`.
_WAITING = 0  # the trial whose error waits for the next value
_SURPRISES_KNOWN = 1  # how many trials have their surprises written
_POWERS_KNOWN = 2
_LOOKS_AHEAD = 3
_GENERALISES = 4
_CAUGHT_UP = 5
_NONE = -1


class Memory(NamedTuple):
    """Float arrays are rows of lanes. Where there are two signs, row 2i is + and 2i + 1 is -.

    A cell holds one weight: each state has `n_options` cells, and then each stimulus has one.
    In the usual case, of two options in every state and no next values, `offered` may be None.
    Numba then compiles a kernel for that case alone, without its loops and branches.
    """

    rule: int
    has_rivals: bool
    n_states: int
    n_options: int
    offered: Ints | None  # by state
    stimulus: Ints  # by state and option
    point: Floats
    weights: Floats  # by cell
    traces: Floats  # by cell and sign
    habits: Floats  # by cell
    surprises: Floats  # by trial and sign, before the learning rates
    powers: Floats  # nu ** j, by j and sign
    unsettled: Floats  # the last outcome that was learned from, and its value
    marks: Ints  # then, by state and by stimulus, the first trial whose error it has not seen


@inline
def new_memory(
    rule: int, n_columns: int, n_trials: int, offered: Ints | None, stimulus: Ints
) -> Memory:
    n_states, n_options = stimulus.shape
    n_stimuli = 0
    for number in stimulus.flat:
        n_stimuli = max(n_stimuli, int(number) + 1)
    n_cells = n_states * n_options + n_stimuli
    # As two blocks, these made the allocator hand back its pages after every call.
    by_trial = empty_rows(4 * n_trials + 2)
    return Memory(
        rule,
        n_columns > len(PARAMETERS),
        n_states,
        n_options,
        offered,
        stimulus,
        empty_rows(n_columns),
        empty_rows(n_cells),
        empty_rows(2 * n_cells),
        empty_rows(n_cells),
        by_trial[: 2 * n_trials],
        by_trial[2 * n_trials :],
        empty_rows(2),
        np.empty(_CAUGHT_UP + n_states + n_stimuli, np.int64),
    )


@inline
def start(memory: Memory, points: Floats, first: int) -> None:
    """Begin afresh, with points[first + i] in lane i."""
    point, marks = memory.point, memory.marks
    fill_lanes(point, points, first)
    for cell in range(len(memory.weights)):
        store(memory.weights, cell, 0.0)
        store(memory.habits, cell, 0.0)
    _clear_traces(memory)
    store(memory.powers, 0, 1.0)
    store(memory.powers, 1, 1.0)
    marks[_WAITING] = _NONE
    marks[_SURPRISES_KNOWN] = 0
    marks[_POWERS_KNOWN] = 1
    marks[_LOOKS_AHEAD] = memory.rule == steps.SARSA or any_lane(load(point, DISCOUNT) > 0.0)
    marks[_GENERALISES] = memory.has_rivals and any_lane(load(point, GENERALISATION) > 0.0)
    if memory.has_rivals:
        factor = rivals.rate_factor(load(point, RATE_ASYMMETRY))
        store(point, ALPHA_POS, load(point, ALPHA_POS) * factor)
        store(point, ALPHA_NEG, load(point, ALPHA_NEG) / factor)


@inline
def before_choice(memory: Memory, state: int, trial: int) -> None:
    """Make the state's weights ready to choose by."""
    _pass_time(memory, trial)
    if _is_waiting(memory):
        _catch_up_state(memory, state, memory.marks[_WAITING])
        if memory.rule == steps.SARSA:
            return
        _settle(memory, _values(memory, state, spread(0.0))[1])
    _catch_up_state(memory, state, trial)


@inline
def preference(memory: Memory, state: int, option: int) -> Lanes:
    """What enters the softmax."""
    learned = load(memory.point, BETA) * option_value(memory, state, option)
    if not memory.has_rivals:
        return learned
    habit = load(memory.habits, state * memory.n_options + option)
    return learned + load(memory.point, REPETITION) * habit


@inline
def option_value(memory: Memory, state: int, option: int) -> Lanes:
    own = load(memory.weights, state * memory.n_options + option)
    if not memory.marks[_GENERALISES]:
        return own
    of_stimulus = load(memory.weights, _stimulus_cell(memory, state, option))
    return rivals.blended(own, of_stimulus, load(memory.point, GENERALISATION))


@inline
def after_choice(
    memory: Memory, state: int, trial: int, choice: Lanes, outcome: Lanes, learns: bool
) -> None:
    """Without feedback (`learns` is false) a choice leaves a habit, but no trace and no error."""
    point = memory.point
    if _is_waiting(memory):
        _settle(memory, _values(memory, state, choice)[1])
        _catch_up_state(memory, state, trial)
    value = _values(memory, state, choice)[0]
    for option in range(n_offered(memory, state)):
        chosen = where(choice == option, 1.0, 0.0)
        cell = state * memory.n_options + option
        if memory.has_rivals:
            habit = rivals.habit_step(load(memory.habits, cell), load(point, HABIT_MEMORY), chosen)
            store(memory.habits, cell, habit)
        if learns:
            _mark(memory, cell, chosen)
            if memory.marks[_GENERALISES]:
                _mark(memory, _stimulus_cell(memory, state, option), chosen)
    if not learns:
        return
    if memory.has_rivals:
        outcome = rivals.utility(outcome, load(point, ZERO_POINT), load(point, CURVATURE))
    store(memory.unsettled, 0, outcome)
    store(memory.unsettled, 1, value)
    memory.marks[_WAITING] = trial
    memory.marks[_SURPRISES_KNOWN] = trial + 1
    if _is_plain(memory.offered) or not memory.marks[_LOOKS_AHEAD]:
        _settle(memory, spread(0.0))


@inline
def end_episode(memory: Memory, trial: int) -> None:
    """Before `trial`, which opens a new episode: nothing follows, and the traces are wiped."""
    _pass_time(memory, trial)
    if _is_waiting(memory):
        _settle(memory, spread(0.0))
    for state in range(memory.n_states):
        if memory.marks[_CAUGHT_UP + state] != _NONE:
            _catch_up_state(memory, state, trial)
    _clear_traces(memory)


@inline
def n_offered(memory: Memory, state: int) -> int:
    return _count(memory.offered, state)


@inline
def _count(offered: Ints | None, state: int) -> int:
    return 2 if offered is None else offered[state]


@inline
def _is_plain(offered: Ints | None) -> bool:
    return offered is None


@inline
def _is_waiting(memory: Memory) -> bool:
    return not _is_plain(memory.offered) and memory.marks[_WAITING] != _NONE


@inline
def _stimulus_cell(memory: Memory, state: int, option: int) -> int:
    return memory.n_states * memory.n_options + memory.stimulus[state, option]


@inline
def _clear_traces(memory: Memory) -> None:
    for row in range(len(memory.traces)):
        store(memory.traces, row, 0.0)
    for place in range(_CAUGHT_UP, len(memory.marks)):
        memory.marks[place] = _NONE


@inline
def _mark(memory: Memory, cell: int, chosen: Lanes) -> None:
    """The cell was on offer: its traces rise if it was chosen, and its weight fades."""
    for row in range(2 * cell, 2 * cell + 2):
        store(memory.traces, row, load(memory.traces, row) + chosen)
    if memory.has_rivals:
        faded = rivals.forgotten(load(memory.weights, cell), load(memory.point, FORGETTING))
        store(memory.weights, cell, faded)


@inline
def _pass_time(memory: Memory, trial: int) -> None:
    """Trials that were missed, or had no feedback, held no surprise."""
    for row in range(2 * memory.marks[_SURPRISES_KNOWN], 2 * trial):
        store(memory.surprises, row, 0.0)
    memory.marks[_SURPRISES_KNOWN] = trial


@inline
def _values(memory: Memory, state: int, choice: Lanes) -> tuple[Lanes, Lanes]:
    """The state's value as the current state, and as the next one."""
    total = chosen = largest = option_value(memory, state, 0)
    for option in range(1, n_offered(memory, state)):
        weight = option_value(memory, state, option)
        total = total + weight
        largest = max(largest, weight)
        chosen = where(choice == option, weight, chosen)
    current = steps.current_value(memory.rule, total, chosen)
    if memory.has_rivals:
        current = rivals.expected(total, chosen, load(memory.point, BASELINE))
    return current, steps.next_value(memory.rule, total, chosen, largest)


@inline
def _settle(memory: Memory, following: Lanes) -> None:
    """Work out the error that was waiting for the next value."""
    point, trial = memory.point, memory.marks[_WAITING]
    outcome = load(memory.unsettled, 0)
    value = load(memory.unsettled, 1)
    error = steps.prediction_error(outcome, load(point, DISCOUNT), following, value)
    good, bad = steps.surprises(error, 1.0, 1.0)
    store(memory.surprises, 2 * trial, good)
    store(memory.surprises, 2 * trial + 1, bad)
    memory.marks[_WAITING] = _NONE


@inline
def _catch_up_state(memory: Memory, state: int, trial: int) -> None:
    _catch_up(memory, state, state * memory.n_options, n_offered(memory, state), trial)
    if not memory.marks[_GENERALISES]:
        return
    for option in range(n_offered(memory, state)):
        holder = memory.n_states + memory.stimulus[state, option]
        _catch_up(memory, holder, _stimulus_cell(memory, state, option), 1, trial)


@inline
def _catch_up(memory: Memory, holder: int, first_cell: int, n_cells: int, trial: int) -> None:
    """Apply the errors of all trials before `trial` to a state's or a stimulus's cells."""
    since = memory.marks[_CAUGHT_UP + holder]
    memory.marks[_CAUGHT_UP + holder] = trial
    if since == _NONE:
        return
    gap = trial - since
    if gap >= memory.marks[_POWERS_KNOWN]:
        _extend_powers(memory, gap)
    nu_pos = load(memory.point, NU_POS)
    nu_neg = load(memory.point, NU_NEG)
    good = bad = spread(0.0)
    # In one loop, the two sums would not fit into the registers of most laptops.
    for past in range(trial - 1, since - 1, -1):
        good = good * nu_pos + load(memory.surprises, 2 * past)
    for past in range(trial - 1, since - 1, -1):
        bad = bad * nu_neg + load(memory.surprises, 2 * past + 1)
    good *= load(memory.point, ALPHA_POS)
    bad *= load(memory.point, ALPHA_NEG)
    for cell in range(first_cell, first_cell + n_cells):
        trace_pos = load(memory.traces, 2 * cell)
        trace_neg = load(memory.traces, 2 * cell + 1)
        weight = steps.weight_step(load(memory.weights, cell), trace_pos, trace_neg, good, bad)
        store(memory.weights, cell, weight)
        trace_pos = steps.trace_step(trace_pos, load(memory.powers, 2 * gap), 0.0)
        trace_neg = steps.trace_step(trace_neg, load(memory.powers, 2 * gap + 1), 0.0)
        store(memory.traces, 2 * cell, _flushed(trace_pos))
        store(memory.traces, 2 * cell + 1, _flushed(trace_neg))


@inline
def _extend_powers(memory: Memory, gap: int) -> None:
    for row in range(2 * memory.marks[_POWERS_KNOWN], 2 * gap + 2):
        power = load(memory.powers, row - 2) * load(memory.point, NU_POS + row % 2)
        store(memory.powers, row, _flushed(power))
    memory.marks[_POWERS_KNOWN] = gap + 1


@inline
def _flushed(decayed: Lanes) -> Lanes:
    """Zero well before a number turns subnormal, which would slow the processor a hundredfold."""
    return where(decayed < 1e-100, 0.0, decayed)
