"""All that a task has decided, for one participant, before their first choice."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ocdlab.core.arrays import Bools, Floats, Ints, floats, ints
from ocdlab.core.choices import LEARNING, MISSED, Choices, Kind
from ocdlab.core.errors import InputError
from ocdlab.core.step import AS_SCHEDULED, Course, move_on, pay_out


@dataclass(frozen=True, eq=False)
class Schedule:
    """One participant's trials, and what each choice would lead to. Any model of its kind plays it.

    Args:
        state: By trial, an index into `options`.
        session: By trial, from 0.
        payoff: (trials, options), or (trials, states, options) where it depends on the state.
        delay: Choosing adds the payoff to what is due this many trials later. A number, or an
            array like `payoff`.
        feedback: By trial. A trial shows what is due, but 0 where this is False.
        missed: By trial. A missed trial forfeits what was due on it.
        options: Each state's label -> its options' labels, in sorted order.
        next_state: Like `payoff`: the state that each choice leads to, in place of the one in
            `state`, or -1 to leave that one.
        no_feedback: By trial: no outcome is shown, not even 0, so that nothing is learned.
        columns: Other columns that learners may read, by trial or by trial and chosen option.
        kind, constants, offered, episode, reset, steps: As in `Choices`.

    Raises:
        InputError: If the arrays do not fit each other.

    Example:
        >>> late = Schedule(
        ...     state=[0, 0, 0], session=[0, 0, 0], payoff=[[1, 5]] * 3, delay=[[0, 1]] * 3,
        ...     feedback=[True] * 3, missed=[False] * 3, options={"all": ("now", "soon")},
        ... )
        >>> late.outcomes([1, 0, 0]).tolist()
        [0.0, 6.0, 1.0]
    """

    state: Ints
    session: Ints
    payoff: Floats
    delay: Ints
    feedback: Bools
    missed: Bools
    options: Mapping[str, tuple[str, ...]]
    kind: Kind = LEARNING
    constants: Mapping[str, float] = field(default_factory=dict)
    _: KW_ONLY
    next_state: Ints | None = None
    no_feedback: Bools | None = None
    offered: Ints | None = None
    episode: Ints | None = None
    reset: Ints | None = None
    columns: Mapping[str, Floats] = field(default_factory=dict)
    steps: int = 1

    def __post_init__(self) -> None:
        """Kernels do not check their indices, so nothing unchecked may reach them."""
        vars(self).update(_checked(self))

    def __len__(self) -> int:
        return len(self.state)

    @property
    def n_options(self) -> int:
        return self.payoff.shape[-1]

    def course(self) -> Course:
        """A fresh start for `step`."""
        return Course(self.state.copy(), *self._course[1:])

    @cached_property
    def _course(self) -> Course:
        following = np.array(AS_SCHEDULED) if self.next_state is None else self.next_state
        given: list[Any] = [self.payoff, self.delay, following]
        n_states = len(self.options) if any(each.ndim == 3 for each in given) else 1
        shape = (len(self), n_states, self.n_options)
        payoff, delay, following = (
            each if each.shape == shape else np.full(shape, each[:, None] if each.ndim else each)
            for each in given
        )
        shown = self.feedback & ~self.missed
        if self.no_feedback is not None:
            shown &= ~self.no_feedback
        return Course(self.state, self.missed, shown, payoff, delay, following)

    def outcomes(self, choice: Ints) -> Floats:
        """What each trial shows to someone who makes these choices. They may stop early."""
        choice = ints(choice)
        answered = np.flatnonzero(choice != MISSED)
        due, payoff = pay_out(self._followed(choice), answered, choice[answered])
        return np.where(choice == MISSED, 0.0, np.bincount(due, payoff, len(self))[: len(choice)])

    def played(self, choice: Ints | Floats, outcome: Floats, state: Ints | None = None) -> Choices:
        """The trials of someone who made these choices, and met these states if those are known."""
        choice = ints(choice)
        return Choices(
            self._followed(choice).state[: len(choice)] if state is None else state,
            choice,
            floats(outcome),
            self.session,
            self.options,
            self.n_options,
            self.kind,
            self.constants,
            offered=self.offered,
            feedback=None if self.no_feedback is None else ~self.no_feedback,
            episode=self.episode,
            columns={
                name: values if values.ndim == 1 else values[np.arange(len(choice)), choice]
                for name, values in self.columns.items()
            },
            reset=self.reset,
            steps=self.steps,
        )

    def blank(self) -> Choices:
        """These trials before any is played: every answered one has option 0 and no outcome."""
        return self._blank

    @cached_property
    def _blank(self) -> Choices:
        return self.played(np.where(self.missed, MISSED, 0), np.zeros(len(self)), self.state)

    def part(self, trials: slice) -> Self:
        """Some of the trials, as a schedule without resets."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        changes: dict[str, Any] = {
            name: value[trials]
            for name, value in values.items()
            if isinstance(value, np.ndarray) and name != "offered"
        }
        changes["columns"] = {name: column[trials] for name, column in self.columns.items()}
        changes["reset"] = None
        return replace(self, **changes)

    def _followed(self, choice: Ints) -> Course:
        """With the states that these choices lead to."""
        course = self.course()
        if self.next_state is not None:
            for trial in np.flatnonzero(choice != MISSED).tolist():
                move_on(course, trial, choice[trial])
        return course


_OPTIONAL = {each.name for each in fields(Schedule) if each.default is None}


def choice_noise(schedule: Schedule, rng: np.random.Generator) -> Floats:
    """The option with the largest preference plus Gumbel noise is a draw from the softmax."""
    return rng.gumbel(size=(len(schedule), schedule.n_options))


def _checked(schedule: Schedule) -> dict[str, Any]:
    """The schedule's arrays, in the types and shapes that kernels rely on."""
    payoff = _numbers("payoff", schedule.payoff)
    n_states = len(schedule.options)
    if payoff.ndim not in (2, 3) or not payoff.size or payoff.shape[1:-1] not in ((), (n_states,)):
        raise InputError(
            f"A Schedule's payoff has the shape (trials, options) or (trials, {n_states} states, "
            f"options), not {payoff.shape}."
        )
    n_trials = len(payoff)
    n_options = payoff.shape[-1]
    if not all(0 < len(labels) <= n_options for labels in schedule.options.values()):
        raise InputError(
            f"A Schedule's options give each state from 1 to {n_options} labels, as its payoff "
            f"has {n_options} options."
        )
    by_trial = [(n_trials,)]
    by_option = [(n_trials, n_options), (n_trials, n_states, n_options)]
    given = dict(vars(schedule))
    if np.ndim(schedule.delay) == 0:
        given["delay"] = np.full(payoff.shape, schedule.delay)
    allowed: dict[str, tuple[list[Any], int, int]] = {  # shapes, least value and greatest value
        "state": (by_trial, 0, n_states - 1),
        "session": (by_trial, 0, 2**31),
        "episode": (by_trial, 0, 2**31),
        "reset": (by_trial, 0, 2**31),
        "delay": (by_option, 0, 2**31),
        "next_state": (by_option, AS_SCHEDULED, n_states - 1),
        "offered": ([(n_states,)], 1, n_options),
    }
    checked: dict[str, Any] = {"payoff": payoff}
    for name, (shapes, low, high) in allowed.items():
        if given[name] is not None or name not in _OPTIONAL:
            checked[name] = _whole_numbers(name, given[name], shapes, low, high)
    for name in ("feedback", "missed", "no_feedback"):
        if given[name] is not None or name not in _OPTIONAL:
            checked[name] = _truths(name, given[name], by_trial)
    checked["columns"] = {name: floats(values) for name, values in schedule.columns.items()}
    for name, values in checked["columns"].items():
        _require_shape(f"column {name!r}", values, [*by_trial, by_option[0]])
    return checked


def _numbers(name: str, values: Any) -> Floats:
    try:
        numbers = floats(values)
    except (TypeError, ValueError):
        raise InputError(f"A Schedule's {name} must be an array of numbers.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"A Schedule's {name} must hold a number in every place.")
    return numbers


def _whole_numbers(name: str, values: Any, shapes: list[Any], low: int, high: int) -> Ints:
    given = np.asarray(values)
    is_whole = given.dtype.kind in "biu"
    whole = ints(given if is_whole else _numbers(name, given))
    _require_shape(name, whole, shapes)
    # On short arrays this takes a quarter of the time of min and max.
    least, greatest = whole.item(whole.argmin()), whole.item(whole.argmax())
    if least < low or greatest > high or not (is_whole or (whole == given).all()):
        wrong = given[(whole < low) | (whole > high) | (whole != given)][0]
        raise InputError(
            f"A Schedule's {name} takes whole numbers from {low} to {high:,}, not {wrong}."
        )
    return whole


def _truths(name: str, values: Any, shapes: list[Any]) -> Bools:
    given = np.array(values)
    if given.dtype != bool:
        return _whole_numbers(name, given, shapes, 0, 1).astype(bool)
    _require_shape(name, given, shapes)
    return given


def _require_shape(name: str, values: Floats | Ints | Bools, shapes: list[Any]) -> None:
    if values.shape not in shapes:
        raise InputError(
            f"A Schedule's {name} has the shape {values.shape}, but to fit its payoff and options "
            f"it needs {' or '.join(map(str, shapes))}."
        )
