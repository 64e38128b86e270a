"""The two-step models: `stay`, and those that tie or fix parameters of the full hybrid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocdlab.core.arrays import Floats, Ints, ints
from ocdlab.core.choices import Choices
from ocdlab.core.model import CohortScorer, Derived, JointScorer, Model, Values
from ocdlab.core.parameters import Parameter
from ocdlab.core.priors import Prior
from ocdlab.core.schedule import Schedule
from ocdlab.models.two_step import hybrid, stay
from ocdlab.models.two_step.steps import KIND, P_COMMON
from ocdlab.models.two_step.task import (
    TYPICAL_BETA,
    TYPICAL_RATE,
    has_second_choice,
    shown_p_common,
)


def _share(name: str, meaning: str, typical: str = "beta(3, 3)") -> Parameter:
    """The MAP prior keeps an estimate off the bounds, where half would otherwise lie."""
    return Parameter(name, 0, 1, meaning, "uniform(0, 1)", "beta(1.2, 1.2)", typical)


def _temperature(name: str, meaning: str) -> Parameter:
    prior = Prior("lognormal", 1.3, 1.0)
    map_prior = Prior("gamma", 2, 3, 0, 100)
    return Parameter(name, 0, math.inf, meaning, prior, map_prior, TYPICAL_BETA, log_scale=True)


_ALPHA = _share("alpha", "learning rate", TYPICAL_RATE)
_BETA = _temperature("beta", "inverse temperature")
_NU = _share("nu", "eligibility trace")
_W = _share("w", "weight of model-based control")
_STICKINESS = Parameter(
    "stickiness",
    -5,
    5,
    "pull of the last first choice, in units of a reward",
    prior="normal(0, 0.5)",
    typical="normal(0.2, 0.15)",
)
_DECAY = _share("decay", "share that an unchosen value loses on each trial", "beta(2, 8)")
_P_USUAL = Parameter("p_usual", 0.5, 1, "believed chance of the usual transition")

_STAGES = (
    _share("alpha1", "learning rate at the first step", TYPICAL_RATE),
    _share("alpha2", "learning rate at the second step", TYPICAL_RATE),
    _temperature("beta1", "inverse temperature at the first step"),
    _temperature("beta2", "inverse temperature at the second step"),
)
_TRACES = (
    _share("nu_pos", "trace for good surprises"),
    _share("nu_neg", "trace for bad surprises"),
)
# What stands for a column of the full hybrid in a model that has no parameter of its name.
_TIES = {
    **dict.fromkeys(["alpha1", "alpha2", "decay"], "alpha"),
    **dict.fromkeys(["beta1", "beta2"], "beta"),
    **dict.fromkeys(["nu_pos", "nu_neg"], "nu"),
}
# Measured by benchmarks/two_step.py, at 200 trials and at 600.
_CONFOUNDED = "in the two-step task unequal learning rates pass for unequal traces"
_HYBRID = (
    "First choices weighed model-based against model-free values by w (Daw et al. 2011), in the "
    "form of Kool, Cushman and Gershman (2016), whose lambda is nu here. Trials that were missed "
    "at either step were skipped."
)


@dataclass(frozen=True, eq=False)
class _Tied:
    """Column i of the full hybrid takes the parameter `sources[i]`."""

    sources: Ints

    def scorer(self, people: Sequence[Choices]) -> JointScorer:
        score = hybrid.scorer(people)
        return lambda edges, points: score(edges, points.take(self.sources, axis=1))

    def predict(self, choices: Choices, point: Floats) -> Floats:
        return hybrid.predict(choices, point[self.sources])

    def trialwise(self, choices: Choices, point: Floats) -> dict[str, Floats]:
        return hybrid.trialwise(choices, point[self.sources])

    def play(self, schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
        return hybrid.play(schedule, point[self.sources], rng)


def _for_the_task(model: Model, people: Sequence[Choices]) -> Model:
    """With the task's own chance of a common transition, and no temperature for a forced press."""
    fixed = {}
    if model.fixed.get("p_usual") == P_COMMON:
        fixed["p_usual"] = shown_p_common(people, P_COMMON)
    if "beta2" in model.free_names and not has_second_choice(people):
        fixed["beta2"] = 0.0
    return model.configured(fixed)


def _hybrid(
    name: str,
    parameters: Sequence[Parameter],
    variant: str = "",
    fixed: Mapping[str, float] | None = None,
    focus: tuple[str, ...] = ("w",),
    **fields: Any,
) -> Model:
    parameters = (*parameters, _P_USUAL)
    names = [each.name for each in parameters]
    tied = _Tied(ints([names.index(c if c in names else _TIES[c]) for c in hybrid.PARAMETERS]))
    held = {"p_usual": P_COMMON, **({"decay": 0.0} if "decay" in names else {}), **(fixed or {})}
    return Model(
        name,
        parameters,
        CohortScorer(tied.scorer),
        tied.predict,
        tied.play,
        kind=KIND,
        fixed=held,
        adapter=_for_the_task,
        recorder=tied.trialwise,
        broad_peaks=True,
        description=f"{_HYBRID} {variant}".strip(),
        focus=focus,
        **fields,
    )


def _untied(name: str, parameters: Sequence[Parameter], variant: str, **fields: Any) -> Model:
    """A model that is `hybrid` where some of its parameters are equal."""
    parameters = (*parameters, _W, _STICKINESS, _DECAY)
    ties = {each.name: _TIES.get(each.name, each.name) for each in (*parameters, _P_USUAL)}
    return _hybrid(
        name, parameters, variant, contains={"hybrid": ties | {"decay": "decay"}}, **fields
    )


def _imbalance(values: Values) -> Floats:
    return values["nu_pos"] - values["nu_neg"]


def _coefficient(name: str, meaning: str, sd: float, typical: str) -> Parameter:
    return Parameter(name, -20, 20, meaning, f"normal(0, {sd})", typical=typical)


STAY = Model(
    "stay",
    (
        _coefficient("intercept", "tendency to stay", 2, "normal(1.1, 0.85)"),
        _coefficient("reward", "effect of a reward", 1, "normal(0.2, 0.2)"),
        _coefficient("transition", "effect of a common transition", 1, "normal(0.07, 0.1)"),
        _coefficient(
            "reward_transition",
            "model-based effect",
            1,
            "normal(0.2, 0.2)",
        ),
    ),
    CohortScorer(stay.scorer),
    stay.predict,
    stay.play,
    kind=KIND,
    focus=("reward_transition",),
    broad_peaks=True,
    concave=True,
    description="The log odds of repeating the first choice were regressed on the last trial's "
    "reward and transition, each coded 1 and -1, and their product (Daw et al. 2011). A pair of "
    "trials counted if both were fully answered and nothing lay between them.",
)

_USUAL = (_ALPHA, _BETA, _NU, _W, _STICKINESS, _DECAY)
MODELS = {
    model.name: model
    for model in (
        _hybrid("hybrid", _USUAL),
        _hybrid("model-free", _USUAL, "w was 0.", {"w": 0.0}),
        _hybrid("model-based", _USUAL, "w was 1.", {"w": 1.0, "nu": 0.0}),
        _untied(
            "hybrid-stages",
            (*_STAGES, _NU),
            "Each step had its own learning rate and inverse temperature.",
        ),
        _hybrid(
            "hybrid-decay",
            _USUAL[:-1],
            "Unchosen values decayed at the learning rate (Gillan et al. 2016).",
        ),
        _untied(
            "hybrid-traces",
            (_ALPHA, _BETA, *_TRACES),
            "Good and bad surprises had a trace each, which is this toolkit's own extension.",
            derived=(
                Derived("nu_diff", "trace imbalance, nu_pos - nu_neg", _imbalance, contrast=True),
            ),
            plane=("nu_pos", "nu_neg"),
            focus=("w", "nu_diff"),
            unmeasurable=dict.fromkeys(["nu_pos", "nu_neg", "nu_diff"], _CONFOUNDED),
        ),
        STAY,
    )
}
