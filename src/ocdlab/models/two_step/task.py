"""The two-step task of Daw et al. (2011)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from ocdlab.core.arrays import Bools, Floats, Ints, floats, ints
from ocdlab.core.checks import chose, only
from ocdlab.core.choices import MISSED, Choices, Kind
from ocdlab.core.errors import InputError, require_count
from ocdlab.core.step import AS_SCHEDULED
from ocdlab.core.task import MAX_TRIALS, Schedule, Task, commonest
from ocdlab.models.two_step.rewards import Walk
from ocdlab.models.two_step.steps import (
    CELLS,
    FIRST_STATE,
    KIND,
    P_COMMON,
    STEPS,
    last_first_choice,
    pair_cells,
)

if TYPE_CHECKING:
    from ocdlab.fitting.findings import Additions, Study

STAY_CHECKS = tuple(f"stay after {cell}" for cell in CELLS)
TYPICAL_RATE = "beta(4, 4)"
TYPICAL_BETA = "lognormal(1.6, 0.35)"

_OPTIONS = dict.fromkeys(("first", "second 1", "second 2"), ("1", "2"))
_RARE_OR_COMMON = ints([[2, 1], [1, 2]])  # the states that the two first options then lead to
_BY_CHANCE = 4  # standard errors by which a share of common transitions may miss the usual one


@dataclass(frozen=True)
class TwoStep(Task):
    """A first choice usually leads to its own second state, where a second choice pays 1 or 0.

    Args:
        trials: The number of trials, each of two choices.
        p_common: The chance that a first choice leads to its usual state.
        drift: The SD of the steps by which the four chances of reward wander.
        lowest, highest: The bounds at which those chances are reflected.
        second_choice: False makes the second step a forced press.
        miss_rate: A simulated person's chance of missing a trial.

    Example:
        >>> import ocdlab
        >>> trials = ocdlab.simulate(TwoStep(trials=20), n=1).trials
        >>> list(trials)[2:7]
        ['choice1', 'state2', 'choice2', 'outcome', 'common']
    """

    name: ClassVar[str] = "two-step"
    kind: ClassVar[Kind] = KIND
    models: ClassVar = ("hybrid", "model-free", "model-based")
    measure_terms: ClassVar[Mapping[str, tuple[str, str]]] = {
        "stay_share": ("Staying", "the share of first choices that repeat the one before"),
        "reward_effect": ("Reward effect", "how much more often a person stays after a reward"),
        "model_based_effect": (
            "Model-based effect",
            "how much larger the reward effect is after a common transition than after a rare one",
        ),
    }
    trials: int = 200
    p_common: float = P_COMMON
    drift: float = 0.025
    lowest: float = 0.25
    highest: float = 0.75
    second_choice: bool = True
    miss_rate: float = 0.0

    def __post_init__(self) -> None:
        require_count("trials", self.trials, 1, MAX_TRIALS // STEPS)
        if not 0.5 < self.p_common <= 1:
            raise InputError(f"p_common must be above 0.5 and at most 1, not {self.p_common}.")
        for name in ("drift", "miss_rate"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {getattr(self, name)}.")
        if not 0 <= self.lowest < self.highest <= 1:
            raise InputError(
                f"lowest and highest are chances, in that order, not {self.lowest} and "
                f"{self.highest}."
            )

    def schedule(self, rng: np.random.Generator) -> Schedule:
        missed = rng.random(self.trials) < self.miss_rate
        pays = rng.random((self.trials, 2, 2)) < self.walk.draw(self.trials, rng)
        return self._laid_out(missed, pays, rng.random(self.trials) < self.p_common)

    def with_trials(self, n_trials: int) -> Self:
        return replace(self, trials=n_trials)

    def typical(self) -> dict[str, str]:
        rates = dict.fromkeys(["alpha", "alpha_pos", "alpha_neg"], TYPICAL_RATE)
        return rates | {"beta": TYPICAL_BETA}

    def recognises(self, choices: Choices) -> bool:
        return choices.kind == self.kind

    def matched(self, people: Sequence[Choices]) -> Self:
        missed = sum(each.n_missed for each in people) / sum(each.n_trials for each in people)
        return replace(
            self,
            trials=commonest(each.n_trials for each in people),
            p_common=shown_p_common(people, self.p_common),
            second_choice=has_second_choice(people),
            miss_rate=round(missed, 4),
        )

    def replay(self, choices: Choices, rng: np.random.Generator) -> Schedule | None:
        """The person's misses, transitions and rewards. What they did not see is drawn to fit."""
        if not self.recognises(choices):
            return None
        luck = rng.spawn(1)[0]  # leaves `rng` as it was, so that one schedule serves all replicas
        seen = np.full((choices.n_trials, 2, 2), np.nan)
        trials = np.flatnonzero(choices.learned_from[1::STEPS])
        second = trials * STEPS + 1
        seen[trials, choices.state[second] - 1, choices.choice[second]] = choices.outcome[second]
        pays = _filled(seen, self.walk.draw_given(seen, luck), luck)
        common = _filled(choices.columns["common"][::STEPS], self.p_common, luck)
        return self._laid_out(choices.choice[::STEPS] == MISSED, pays, common)

    def measures(self, choices: Choices) -> dict[str, float]:
        stays = [_mean(met) for met in self.checks(choices, choices.choice).values()]
        after_common = stays[0] - stays[2]
        after_rare = stays[1] - stays[3]
        return {
            "mean_outcome": _mean(only(choices.learned_from, choices.outcome)[1::STEPS]),
            "stay_share": _mean(chose(last_first_choice(choices), choices.choice[::STEPS])),
            "reward_effect": (after_common + after_rare) / 2,
            "model_based_effect": after_common - after_rare,
        }

    def checks(self, history: Choices, choice: Ints) -> dict[str, Floats]:
        stayed = chose(last_first_choice(history), choice[::STEPS])
        met = np.full((len(CELLS) + 1, len(history)), np.nan)  # NO_PAIR takes the last row
        met[pair_cells(history), np.arange(0, len(history), STEPS)] = stayed
        return dict(zip(STAY_CHECKS, met[:-1], strict=True))

    def checks_explained(self) -> str:
        return (
            "To stay is to repeat the first choice of the trial before, which was rewarded or not, "
            "and led to its usual second state (common) or to the other (rare)."
        )

    def additions(self, study: "Study") -> "Additions":
        from ocdlab.models.two_step.findings import stay_analysis

        return stay_analysis(study)

    @property
    def walk(self) -> Walk:
        """That of the chances of reward."""
        return Walk(self.drift, self.lowest, self.highest)

    def _laid_out(self, missed: Bools, pays: Bools, common: Bools) -> Schedule:
        n_trials = len(missed)
        shape = (n_trials, STEPS, len(_OPTIONS), 2)
        payoff = np.zeros(shape)
        payoff[:, 1, 1:] = pays
        next_state = np.full(shape, AS_SCHEDULED)
        next_state[:, 0, FIRST_STATE] = _RARE_OR_COMMON.take(common, axis=0)
        n_steps = n_trials * STEPS
        return Schedule(
            state=np.full(n_steps, FIRST_STATE),
            session=np.zeros(n_steps, np.int64),
            payoff=payoff.reshape(n_steps, -1, 2),
            delay=np.zeros((n_steps, *shape[2:]), np.int64),
            feedback=np.ones(n_steps, bool),
            missed=missed.repeat(STEPS),
            options=_OPTIONS,
            kind=KIND,
            next_state=next_state.reshape(n_steps, -1, 2),
            offered=None if self.second_choice else ints([2, 1, 1]),
            episode=np.arange(n_trials).repeat(STEPS),
            columns={"common": floats(only(~missed, common).repeat(STEPS))},
            steps=STEPS,
        )


def has_second_choice(people: Sequence[Choices]) -> bool:
    return any(each.n_offered[-1] > 1 for each in people)


def shown_p_common(people: Sequence[Choices], usual: float) -> float:
    """The usual chance of a common transition or, if the trials rule it out, theirs to 0.05."""
    common = np.concatenate([each.columns["common"][::STEPS] for each in people])
    count = np.count_nonzero(~np.isnan(common))
    share = _mean(common)
    if count and abs(share - usual) > _BY_CHANCE * np.sqrt(usual * (1 - usual) / count):
        return max(round(share * 20) / 20, 0.55)
    return usual


def _filled(known: Floats, chance: Floats | float, rng: np.random.Generator) -> Bools:
    """Ones and zeros as truth values, with a draw in place of each NaN."""
    return np.where(np.isnan(known), rng.random(known.shape) < chance, known > 0)


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
