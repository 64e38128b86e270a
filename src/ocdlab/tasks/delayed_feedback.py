"""The delayed feedback task of Sakai et al. (2022), with their stimuli and pairs or any others."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ocdlab.core.arrays import Bools, Floats, Ints, floats, ints
from ocdlab.core.checks import WIN_STAY, chose, only, repetition_checks
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.errors import InputError, require_count
from ocdlab.core.task import MAX_TRIALS, PaperSetting, Schedule, Task, commonest
from ocdlab.tasks.shown_pairs import coded_by_pair, usual_pairs
from ocdlab.tasks.stimuli import (
    Pairs,
    Stimulus,
    checked_pairs,
    design_settings,
    require_within_session,
    stimulus_named,
)

ERROR_PENALTY = -50  # shown on an error trial; it is neither learned from nor counted in totals

_FREQUENT_PAIRS = (
    "gain10_now/gain40_now",
    "gain10_late/gain40_late",
    "loss10_now/loss40_now",
    "loss10_late/loss40_late",
    "gain10_now/gain40_late",
    "loss10_now/loss40_late",
)
_RARE_PAIRS = (
    "gain40_late/gain40_now",
    "gain10_late/gain10_now",
    "loss10_late/loss10_now",
    "loss40_late/loss40_now",
    "gain10_late/gain40_now",
    "loss10_late/loss40_now",
    "gain10_now/loss10_now",
    "gain40_now/loss40_now",
    "gain10_late/loss10_late",
    "gain40_late/loss40_late",
)
PAPER_PAIRS = checked_pairs(dict.fromkeys(_FREQUENT_PAIRS, 10) | dict.fromkeys(_RARE_PAIRS, 5))
_PAPER_DELAY = 3
_SHORT_PAIRS = checked_pairs(
    {
        "gain10_now/gain40_after1": 28,
        "loss20_now/loss40_after1": 28,
        "loss25_now/loss35_after1": 27,
        "loss35_after1/zero_now": 27,
    }
)

_SAVED_SETTINGS = {"delay": int, "silent_trials": int, "carry_over": bool}  # no trial shows these
_UNTRIED = (
    "These stimuli and pairs are not the paper's, and ocdlab has not tried them on people. A "
    "simpler task may let people work out the rules, which no model here describes. Pilot it."
)

_PAPER = PaperSetting(
    models=("traces", "single-trace", "split-rates"),
    covers=("traces", "single-trace", "split-rates", "traces-sarsa", "traces-q-learning"),
    spreads={
        **dict.fromkeys(["alpha", "alpha_pos", "alpha_neg"], "normal(0.1, 0.05)"),
        "beta": "normal(1, 0.2)",
        **dict.fromkeys(["nu", "nu_pos", "nu_neg"], "uniform(0.01, 0.95)"),
    },
)


@dataclass(frozen=True)
class DelayedFeedback(Task):
    """Pairs of stimuli in random order. A chosen stimulus pays at once or some trials later.

    Outcomes that fall due together are summed. The defaults are the paper's 16 pairs.

    Args:
        sessions: Each shows every pair its number of times.
        delay: Trials until a stimulus whose name ends in `_late` pays.
        silent_trials: Trials at the start of the experiment that show no outcome.
        carry_over: Whether pending outcomes cross session breaks.
        miss_rate: A simulated person's chance of missing a trial, which forfeits what was due.
        pairs: Each pair's trials in a session. A stimulus's name says what it pays and when.

    Example:
        >>> DelayedFeedback().length()
        660
        >>> own = DelayedFeedback(pairs={"gain40_after2/zero_now": 20, "gain10_now/zero_now": 10})
        >>> own.stimuli["gain40_after2"], own.length()
        (Stimulus(payoff=40, delay=2), 180)
    """

    name: ClassVar[str] = "delayed-feedback"
    totals_differ_in: ClassVar[str] = "delay"
    measure_terms: ClassVar[Mapping[str, tuple[str, str]]] = {
        "immediate": (
            "Immediate outcomes",
            "the total value of the chosen stimuli that pay at once",
        ),
        "delayed": ("Delayed outcomes", "the total value of the chosen stimuli that pay late"),
    }
    sessions: int = 6
    delay: int = _PAPER_DELAY
    silent_trials: int = 5
    carry_over: bool = True
    miss_rate: float = 0.01
    pairs: Pairs = field(default=PAPER_PAIRS, kw_only=True)

    def __post_init__(self) -> None:
        vars(self).update(pairs=checked_pairs(self.pairs))
        session = self.trials_per_session
        require_count("The trials of a session", session, 1, MAX_TRIALS)
        require_count("sessions", self.sessions, 1, MAX_TRIALS // session)
        require_count("delay", self.delay, 0, MAX_TRIALS)
        require_count("silent_trials", self.silent_trials, 0, session)
        if not 0 <= self.miss_rate < 1:
            raise InputError(f"miss_rate must be at least 0 and below 1, not {self.miss_rate}.")
        for name, stimulus in self.stimuli.items():
            require_within_session(name, stimulus.delay, session)
        if self.delay != _PAPER_DELAY and "delay" not in self.saved_settings():
            raise InputError("delay would change nothing: each stimulus here has its own delay.")

    @property
    def paper(self) -> PaperSetting | None:  # type: ignore[override]
        return _PAPER if self.pairs == PAPER_PAIRS else None

    @property
    def trials_per_session(self) -> int:
        return sum(count for _, count in self.pairs)

    @cached_property
    def options(self) -> dict[str, tuple[str, ...]]:
        """Each pair's two stimuli. A schedule's states are numbered in this order."""
        return {pair: tuple(pair.split("/")) for pair, _ in self.pairs}

    @cached_property
    def stimuli(self) -> dict[str, Stimulus]:
        """From the largest payoff down, and among equal ones from the shortest delay up."""
        names = {name for options in self.options.values() for name in options}
        found = {name: stimulus_named(name, self.delay) for name in names}
        ranks = {n: (-s.payoff, "_now" not in n, s.delay, n) for n, s in found.items()}
        return {name: found[name] for name in sorted(names, key=ranks.__getitem__)}

    def saved_settings(self) -> dict[str, int]:
        """Those that a trial table holds as `task_NAME`, since its trials do not show them."""
        uses_delay = any("_late" in pair for pair, _ in self.pairs)
        names = [name for name in _SAVED_SETTINGS if uses_delay or name != "delay"]
        return {name: int(getattr(self, name)) for name in names}

    @classmethod
    def settings_from(cls, description: Mapping[str, Any]) -> dict[str, Any]:
        settings = dict(description)
        if "stimuli" not in settings and "pairs" not in settings:
            return settings
        stimuli = settings.pop("stimuli", None)
        pairs = settings.pop("pairs", None)
        if not (isinstance(stimuli, Mapping) and isinstance(pairs, Mapping)):
            raise InputError(
                "A design needs both [stimuli], with lines such as A = { payoff = 40, delay = 0 }, "
                'and [pairs], with lines such as "A/B" = 10.'
            )
        if "delay" in settings:
            raise InputError("Each stimulus has its own delay, so leave out the task's.")
        for name, entry in stimuli.items():
            if not isinstance(entry, Mapping) or entry.keys() != set(Stimulus._fields):
                raise InputError(
                    f"The stimulus {name} needs a payoff and a delay, and nothing else, as in "
                    f"{name} = {{ payoff = 40, delay = 0 }}."
                )
        given = {name: Stimulus(**entry) for name, entry in stimuli.items()}
        return settings | design_settings(given, pairs)

    def description(self) -> dict[str, Any]:
        return {
            "sessions": self.sessions,
            "silent_trials": self.silent_trials,
            "carry_over": self.carry_over,
            "miss_rate": self.miss_rate,
            "stimuli": {name: each._asdict() for name, each in self.stimuli.items()},
            "pairs": dict(self.pairs),
        }

    def cautions(self) -> list[str]:
        return [] if self.pairs == PAPER_PAIRS else [_UNTRIED]

    def schedule(self, rng: np.random.Generator) -> Schedule:
        state = rng.permuted(self._unshuffled, axis=1).ravel()
        session = np.arange(self.sessions).repeat(self.trials_per_session)
        missed = rng.random(len(state)) < self.miss_rate
        return self._laid_out(tuple(self.options), state, session, missed)

    def with_trials(self, n_trials: int) -> Self:
        require_count("trials", n_trials, 1, MAX_TRIALS)
        session = self.trials_per_session
        if n_trials % session:
            raise InputError(
                f"The delayed feedback task has {session} trials a session, so it cannot have "
                f"{n_trials}. Give a multiple of {session}."
            )
        return replace(self, sessions=n_trials // session)

    def typical(self) -> dict[str, str]:
        """The models' own typical values are those of this task's participants."""
        return {}

    def recognises(self, choices: Choices) -> bool:
        return coded_by_pair(choices) is not None

    def matched(self, people: Sequence[Choices]) -> Self:
        task = self
        with contextlib.suppress(InputError):  # too few trials to show a design
            task = replace(self, pairs=usual_pairs(people, self.pairs), delay=_PAPER_DELAY)
            task = replace(task, delay=self.delay)
        stored = commonest(tuple(task._stored(each).items()) for each in people)
        sessions = commonest(round(len(each) / task.trials_per_session) for each in people)
        miss_rate = sum(each.n_missed for each in people) / sum(map(len, people))
        settings: dict[str, Any] = {name: v for name, v in stored if name in task.saved_settings()}
        settings |= {"sessions": max(sessions, 1), "miss_rate": min(round(miss_rate, 4), 0.99)}
        return replace(task, **settings)

    def replay(self, choices: Choices, rng: np.random.Generator) -> Schedule | None:
        if (coded := coded_by_pair(choices)) is None:
            return None
        missed = coded.choice == MISSED
        stored = self._stored(choices)
        return self._laid_out(coded.pairs, coded.state, choices.session, missed, stored)

    def session_totals(self, choices: Choices) -> dict[str, Floats]:
        coded = coded_by_pair(choices)
        delay = self._stored(choices)["delay"]
        if coded is None or not terms(coded.pairs, delay).delay[coded.state].any():
            return {}
        return dict(zip(("immediate", "delayed"), self.totals(choices).T, strict=True))

    def checks(self, history: Choices, choice: Ints) -> dict[str, Floats]:
        if (coded := coded_by_pair(replace(history, choice=choice))) is None:
            return super().checks(history, choice)
        payoff, delay = terms(coded.pairs)
        best = np.where(payoff[:, 0] == payoff[:, 1], MISSED, payoff.argmax(axis=1))[coded.state]
        better = chose(best, coded.choice)
        late = delay[coded.state, best] > 0
        return {
            "better option, paid at once": only(~late, better),
            "better option, paid late": only(late, better),
            **repetition_checks(history, choice),
        }

    def checks_explained(self) -> str:
        return f"The better option is the one with the higher face value. {WIN_STAY}"

    @staticmethod
    def totals(choices: Choices) -> Floats:
        """Face values of the chosen stimuli, summed: (sessions, 2), immediate and then delayed."""
        if (coded := coded_by_pair(choices)) is None:
            raise InputError("These trials are not from the delayed feedback task.")
        payoff, delay = terms(coded.pairs)
        answered = coded.choice != MISSED
        picked = coded.state[answered], coded.choice[answered]
        cells = 2 * choices.session[answered] + (delay[picked] > 0)
        sums = np.bincount(cells, payoff[picked], 2 * (choices.session.max() + 1))
        return floats(sums).reshape(-1, 2)

    @cached_property
    def _unshuffled(self) -> Ints:
        """Each session's states."""
        one = np.repeat(np.arange(len(self.pairs)), [count for _, count in self.pairs])
        return np.tile(one, (self.sessions, 1))

    def _stored(self, choices: Choices) -> dict[str, Any]:
        """Settings that the trial table carries as `task_NAME` take the place of ours."""
        return {
            name: kind(choices.constants.get(name, getattr(self, name)))
            for name, kind in _SAVED_SETTINGS.items()
        }

    def _laid_out(
        self,
        pairs: tuple[str, ...],
        state: Ints,
        session: Ints,
        missed: Bools,
        stored: Mapping[str, Any] | None = None,
    ) -> Schedule:
        settings = stored or {name: getattr(self, name) for name in _SAVED_SETTINGS}
        trial = np.arange(len(state))
        by_pair = terms(pairs, settings["delay"])
        payoff = by_pair.payoff.take(state, axis=0)
        delay = by_pair.delay.take(state, axis=0)
        if not settings["carry_over"]:
            due_in = session[np.minimum(trial[:, None] + delay, len(state) - 1)]
            payoff = np.where(due_in == session[:, None], payoff, 0.0)
        feedback = trial >= settings["silent_trials"]
        options = {pair: tuple(pair.split("/")) for pair in pairs}
        saved = {name: float(settings[name]) for name in self.saved_settings()}
        return Schedule(state, session, payoff, delay, feedback, missed, options, constants=saved)


@dataclass(frozen=True)
class ShortDelayedFeedback(DelayedFeedback):
    """Four pairs in 330 trials, which the search of `design` found for measuring `nu_diff`."""

    name: ClassVar[str] = "delayed-feedback-short"
    sessions: int = 3
    pairs: Pairs = field(default=_SHORT_PAIRS, kw_only=True)


class Terms(NamedTuple):
    """What each stimulus pays and when, by pair and option."""

    payoff: Floats
    delay: Ints


@lru_cache(maxsize=256)
def terms(pairs: tuple[str, ...], late: int = _PAPER_DELAY) -> Terms:
    table = np.array([[stimulus_named(name, late) for name in each.split("/")] for each in pairs])
    return Terms(floats(table[..., 0]), ints(table[..., 1]))
