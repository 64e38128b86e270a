"""The record through which fitting, recovery, power and reports use any model."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ocdlab.core.arrays import Floats, Ints, floats
from ocdlab.core.choices import LEARNING, Choices, Kind, stretches, suits
from ocdlab.core.errors import InputError, unknown
from ocdlab.core.parameters import Parameter
from ocdlab.core.priors import Prior
from ocdlab.core.schedule import Schedule

Scorer = Callable[[Floats], Floats]
# edges, points -> log likelihoods. Person i owns points[edges[i] : edges[i + 1]].
JointScorer = Callable[[Ints, Floats], Floats]
Values = Mapping[str, Any]


@dataclass(frozen=True)
class CohortScorer:
    """A model's `scorer` that can take many people at once, which saves a call for each."""

    of_people: Callable[[Sequence[Choices]], JointScorer]

    def __call__(self, choices: Choices) -> Scorer:
        score = self.of_people([choices])
        return lambda points: score(np.array([0, len(points)]), points)


def in_turn(scorers: Sequence[Scorer]) -> JointScorer:
    """Each person's points go to that person's scorer."""

    def score(edges: Ints, points: Floats) -> Floats:
        scores = np.empty(len(points))
        for own, (start, end) in zip(scorers, itertools.pairwise(edges.tolist()), strict=True):
            if end > start:
                scores[start:end] = own(points[start:end])
        return scores

    return score


@dataclass(frozen=True)
class Derived:
    """A quantity computed from named parameter values (numbers or arrays).

    contrast: it is a difference, whose sign is of interest.
    """

    name: str
    meaning: str
    compute: Callable[[Values], Any]
    log_scale: bool = False
    contrast: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    """A model's parameters, and its functions of *all* of them, in order.

    Args:
        name: its name in results.
        parameters: each a `Parameter`.
        kind: the tasks that it can play; by default any learning task.
        derived: quantities computed from the parameters, such as `nu_diff`.
        scorer: choices -> a function from points (n, parameters) to n log likelihoods. A point that
            diverges scores -inf, never NaN.
        predictor: choices, point -> one-step-ahead choice probabilities (trials, options).
        player: schedule, point, rng -> simulated choices.
        fixed: parameters that are not estimated. NaN takes the value from the task's constants.
        contains: name of a nested model -> for each of our parameters, its name in that model.
        plane: the two parameters that a report draws against each other.
        adapter: model, people -> the model without what these people's task cannot show.
        recorder: choices, point -> trial-wise values by name, such as `prediction_error`.
        columns: the trial table's other columns that it reads.
        focus: the quantities that a fit's findings are about; by default its contrasts, or else
            all.
        rivals: the parameters that are there so that other habits cannot pass for the focus.
        unmeasurable: quantities on which no finding can be trusted, each with the reason as a
            clause.
        margins: by quantity, the bias that habits outside the model can leave. A mean must clear
            it to be found, and so must a difference between groups that differ in a rival.
        unadjusted: it is a paper's own model, without rivals, and is analysed as in that paper.
        broad_peaks: its likelihood is known to have no narrow peak but where it nearly diverges,
            which spares the sampler a search.
        concave: its log likelihood has one peak, as a regression's has, and sampling starts there.
        description: a few sentences for a methods section, with their citations.
        additions: its own findings and report sections: see `fitting.findings.Additions`.

    The functions must be importable, or partials of such, so that a cluster can receive them.
    They never see a reset: the methods below split the trials there, and take values of the `free`
    parameters only.

    Example:
        >>> def scorer(choices):
        ...     ones = choices.choice.sum()
        ...     return lambda p: np.log(p[:, 0] ** ones * (1 - p[:, 0]) ** (len(choices) - ones))
        >>> coin = Model("coin", (Parameter("p", 0, 1),), scorer, predictor=None, player=None)
        >>> zeros = np.zeros(2, int)
        >>> tosses = Choices(zeros, np.array([0, 1]), zeros, zeros, {"all": ("heads", "tails")})
        >>> np.exp(coin.likelihood(tosses)(np.array([[0.5]]))).round(2)
        array([0.25])
    """

    name: str
    parameters: tuple[Parameter, ...]
    scorer: Callable[[Choices], Scorer]
    predictor: Callable[[Choices, Floats], Floats]
    player: Callable[[Schedule, Floats, np.random.Generator], Choices]
    kind: Kind = LEARNING
    fixed: Mapping[str, float] = field(default_factory=dict)
    derived: tuple[Derived, ...] = ()
    contains: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    plane: tuple[str, str] | None = None
    adapter: Callable[["Model", Sequence[Choices]], "Model"] | None = None
    recorder: Callable[[Choices, Floats], dict[str, Floats]] | None = None
    columns: tuple[str, ...] = ()
    focus: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    unmeasurable: Mapping[str, str] = field(default_factory=dict)
    margins: Mapping[str, float] = field(default_factory=dict)
    unadjusted: bool = False
    broad_peaks: bool = False
    concave: bool = False
    description: str = ""
    additions: Callable[[Any], Any] | None = None

    @cached_property
    def free(self) -> tuple[Parameter, ...]:
        return tuple(each for each in self.parameters if each.name not in self.fixed)

    @property
    def free_names(self) -> list[str]:
        return [each.name for each in self.free]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.parameters]

    @property
    def log_scaled(self) -> list[str]:
        """The free parameters and derived quantities that matter by their order of magnitude."""
        quantities: list[Parameter | Derived] = [*self.free, *self.derived]
        return [each.name for each in quantities if each.log_scale]

    @property
    def contrasts(self) -> list[str]:
        return [each.name for each in self.derived if each.contrast]

    @property
    def of_interest(self) -> list[str]:
        """Those of the focus that are estimated; without any, the contrasts or all that is free."""
        estimated = [*self.free_names, *(each.name for each in self.derived)]
        focus = [name for name in self.focus if name in estimated]
        return focus or self.contrasts or self.free_names

    def adapted(self, people: Sequence[Choices]) -> "Model":
        """The model as it is fitted to these people."""
        return self.adapter(self, people) if self.adapter else self

    def parameter(self, name: str) -> Parameter:
        if name not in self.names:
            raise unknown(f"parameter of the model {self.name!r}:", name, self.names)
        return self.parameters[self.names.index(name)]

    def configured(
        self,
        fixed: Values | None = None,
        free: Iterable[str] = (),
        priors: Mapping[str, Prior | str] | None = None,
    ) -> "Model":
        """The model with some parameters fixed, freed or given other priors.

        It loses the derived quantities that then depend on no free parameter.
        """
        freed = {self.parameter(name).name for name in free}
        values = {name: self.parameter(name).check(value) for name, value in (fixed or {}).items()}
        if both := freed & values.keys():
            raise InputError(f"{', '.join(sorted(both))} cannot be both set and free.")
        changed = {name: self.parameter(name).with_prior(p) for name, p in (priors or {}).items()}
        held = {name: value for name, value in self.fixed.items() if name not in freed} | values
        probe = {name: held.get(name, np.full(2, 0.5)) for name in self.names}
        return replace(
            self,
            derived=tuple(each for each in self.derived if np.ndim(each.compute(probe))),
            parameters=tuple(changed.get(each.name, each) for each in self.parameters),
            fixed=held,
        )

    def record(self) -> dict[str, dict[str, str]]:
        """How it is set up, for run.json."""
        return {
            "fixed": {name: str(value) for name, value in self.fixed.items()},
            "priors": {each.name: str(each.prior) for each in self.free},
            "map_priors": {each.name: str(each.map_prior) for each in self.free},
        }

    def with_typical(self, spreads: Mapping[str, str]) -> "Model":
        """With other typical values for those of these parameters that it has."""
        changes: dict[str, Any] = {name: {"typical": spread} for name, spread in spreads.items()}
        parameters = (replace(each, **changes.get(each.name, {})) for each in self.parameters)
        return replace(self, parameters=tuple(parameters))

    def nests(self, other: "Model") -> bool:
        """Whether `other` is this model with parameters tied, and otherwise set up alike."""
        return other.name in self.contains and all(
            self.fixed.get(ours) == other.fixed.get(theirs)
            and self.parameter(ours).map_prior == other.parameter(theirs).map_prior
            for ours, theirs in self.contains[other.name].items()
        )

    def likelihood(self, choices: Choices) -> Scorer:
        """The log likelihood of these choices, as a function of points (n, free)."""
        complete = self._completer(choices)
        if choices.reset is None:
            score = self.scorer(choices)
            return lambda points: score(complete(points))
        scorers = [self.scorer(part) for part in _parts(choices)]

        def summed(points: Floats) -> Floats:
            full = complete(points)
            return np.sum([score(full) for score in scorers], axis=0)

        return summed

    def likelihoods(self, people: Sequence[Choices]) -> JointScorer:
        """As `likelihood`, for several people's points in one call."""
        if (
            not isinstance(self.scorer, CohortScorer)
            or any(each.reset is not None for each in people)
            or len({self._template(each).tobytes() for each in people}) > 1
        ):
            return in_turn([self.likelihood(each) for each in people])
        complete = self._completer(people[0])
        score = self.scorer.of_people(people)
        return lambda edges, points: score(edges, complete(points))

    def predict(self, choices: Choices, point: Floats) -> Floats:
        """Each option's chance (trials, options), given the trials before."""
        full = self._completer(choices)(point[None])[0]
        return np.concatenate([self.predictor(part, full) for part in _parts(choices)])

    def trialwise(self, choices: Choices, point: Floats) -> dict[str, Floats]:
        """The recorder's values by name and trial; none if there is no recorder."""
        full = self._completer(choices)(point[None])[0]
        parts = [self.recorder(part, full) if self.recorder else {} for part in _parts(choices)]
        return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}

    def play(self, schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
        """Simulated choices. An outcome that is still pending at a reset is lost."""
        full = self._completer(schedule)(point[None])[0]
        if schedule.reset is None:
            return self.player(schedule, full, rng)
        parts = [self.player(schedule.part(each), full, rng) for each in stretches(schedule.reset)]
        return schedule.played(
            np.concatenate([each.choice for each in parts]),
            np.concatenate([each.outcome for each in parts]),
            np.concatenate([each.state for each in parts]),
        )

    def quantities(self, points: Floats) -> dict[str, Floats]:
        """Free parameters and derived quantities by name, for points (..., free)."""
        values = {name: points[..., index] for index, name in enumerate(self.free_names)}
        known = {**self.fixed, **values}
        return values | {each.name: each.compute(known) for each in self.derived}

    def _completer(self, source: Choices | Schedule) -> Callable[[Floats], Floats]:
        """A function that adds the fixed parameters' columns to points."""
        template = self._template(source)
        if not self.fixed:
            return floats

        def complete(points: Floats) -> Floats:
            full = np.empty((len(points), len(template)))
            full[:] = template
            full[:, self._free_columns] = points
            return full

        return complete

    @cached_property
    def _free_columns(self) -> Ints:
        return np.flatnonzero([name not in self.fixed for name in self.names])

    def _template(self, source: Choices | Schedule) -> Floats:
        """A point with the fixed parameters' values, if the model suits these trials."""
        if not suits(self.kind, source.kind):
            raise InputError(
                f"The model {self.name!r} is for {self.kind} tasks, but these trials are from a "
                f"{source.kind} task. Choose another model with --model."
            )
        if lacking := [name for name in self.columns if name not in source.columns]:
            raise InputError(
                f"The model {self.name!r} reads the column {lacking[0]!r}, which these trials "
                "lack. A simulated task gives it in its schedule's `columns`."
            )
        held = {
            name: source.constants[name] if math.isnan(x) else x for name, x in self.fixed.items()
        }
        return floats([held.get(each.name, 0.0) for each in self.parameters])


def _parts(choices: Choices) -> list[Choices]:
    return [choices] if choices.reset is None else list(map(choices.part, stretches(choices.reset)))
