"""Verdicts, and the sentences and figures that state them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from figure_checks import LONG_NAMES, layout_faults
from toy_models import observing, toy

import ocdlab
from ocdlab.compute.blocks import SERIAL
from ocdlab.fitting.estimates import CohortFit
from ocdlab.fitting.findings import Additions, Finding, summarised, verdicts
from ocdlab.fitting.hierarchy.predictors import About, design
from ocdlab.models.traces.adjusted import ADJUSTED_MODELS
from ocdlab.registry import find_models
from ocdlab.tasks.learning import LEARNERS
from ocdlab.workflows.fit import effects, sensitivity
from ocdlab.workflows.fit.doubts import doubts
from ocdlab.workflows.fit.findings import labels_of
from ocdlab.workflows.fit.population import Population, approximate_population
from ocdlab.workflows.fit.statements import Narrator

MODELS = find_models(LEARNERS)
NORMAL = toy(lambda y, a: -50 * (y[0] - a) ** 2, a="normal(0, 1)")


def reasons(leads, learned=0.6, passed=True):
    """For a cohort in which each model leads the default by so much a person."""
    names = [f"{name}_contraction" for name in MODELS[0].free_names]
    estimates = pd.DataFrame(dict.fromkeys(names, 0.6) | {"status": ["ok"] * 20})
    fits = [
        CohortFit(each, "posterior", estimates.assign(nu_neg_contraction=learned))
        for each in MODELS
    ]
    evidence = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=LEARNERS)
    evidence += pd.Series(leads).reindex(LEARNERS, fill_value=0)
    return doubts(fits, evidence, pd.DataFrame({"passed": [True, passed]}), labels_of(MODELS[0]))


def test_a_simpler_form_that_wins_is_no_loss_but_one_without_traces_is():
    for leads in ({"single-trace-adjusted": 2, "traces": 6}, {"no-trace": -2}):
        # Groups that differ only in repetition would be found to differ in its memory too.
        assert [name for name, reason in reasons(leads).items() if reason] == ["habit_memory"]
    assert "about as well" in reasons({"no-trace": 0.1})["nu_diff"]
    beaten = reasons({"no-trace": 3, "single-trace-adjusted": 1})
    assert "no-trace explains the choices better" in beaten["nu_diff"]
    assert not beaten["repetition"]


def test_a_contrast_needs_both_parameters_and_any_claim_needs_the_checks():
    unmeasured = reasons({}, learned=0.05)
    assert "almost nothing about" in unmeasured["nu_diff"] and not unmeasured["repetition"]
    failed = reasons({"no-trace": -2}, passed=False)
    assert all(failed.values()) and "does not reproduce" in failed["nu_diff"]


@pytest.mark.parametrize(
    ("kind", "low", "repetition", "expected"),
    [
        ("group difference", 0.04, "found", "cannot tell"),
        ("group difference", 0.06, "found", "found"),
        ("group difference", 0.04, "not found", "found"),
        ("mean", 0.04, "", "cannot tell"),
        ("mean", 0.06, "", "found"),
    ],
)
def test_an_imbalance_must_clear_what_other_habits_can_fake(kind, low, repetition, expected):
    about = About(kind, group="a", other_group="b")._asdict()
    numbers = {"estimate": 0.1, "low_95": low, "high_95": 0.2, "p_tail": 0.001}
    rows = pd.DataFrame({"parameter": ["nu_diff", "repetition"], "verdict": ["found", repetition]})
    rows = rows.assign(**about, **numbers, scale="linear", status="ok")
    no_doubts = dict.fromkeys(rows["parameter"], "")
    narrator = Narrator(MODELS[0], labels_of(MODELS[0]), no_doubts, True, False)
    assert next(narrator.findings(rows)).verdict == expected


def test_a_verdict_is_the_95_percent_interval_with_holms_rule_in_a_family():
    draws = np.random.default_rng(0).normal([1.8, 2.15, -4], 1, (4, 5000, 3))
    summary = summarised(draws)
    assert summary["low_95"] == pytest.approx([-0.16, 0.19, -5.96], abs=0.06)
    assert [verdicts([p])[0] for p in summary["p_tail"]] == ["not found", "found", "found"]
    assert verdicts(summary["p_tail"]) == ["not found", "not found", "found"]


def difference(values, covariates, adjust):
    n = len(values)
    group = pd.Series(["OCD", "control"]).repeat(n // 2)
    predictors = design(pd.Series(range(n)), group, covariates, adjust=adjust)
    people = [observing(value, f"P{row}") for row, value in enumerate(values)]
    table = approximate_population(people, NORMAL, predictors, 0, SERIAL).table
    return table.set_index("term").loc["OCD - control"]


def test_an_adjusted_difference_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    patient = np.arange(80) < 40
    age = rng.normal(30 + 12 * patient, 8)
    site = pd.Categorical(np.where(rng.random(80) < 0.3 + 0.4 * patient, "north", "south"))
    values = 0.04 * (age - 36) + 0.5 * (site == "north") + rng.normal(0, 0.2, 80)
    covariates = pd.DataFrame({"age": age, "site": site})
    columns = np.c_[patient, age, site == "north", np.ones(80)]
    for real in (0, 0.4):
        found = difference(values + real * patient, covariates, ["age", "site"])
        expected = np.linalg.lstsq(columns, values + real * patient)[0][0]
        assert found["estimate"] == pytest.approx(expected, abs=0.02)
        assert (found["low_95"] > 0, found["adjusted_for"]) == (real > 0, "age and site")
    plain = difference(values, covariates, [])
    raw = values[patient].mean() - values[~patient].mean()
    assert plain["estimate"] == pytest.approx(raw, abs=0.02)
    assert plain["low_95"] > 0 and plain["adjusted_for"] == "nothing"


@pytest.mark.parametrize(
    ("values", "message"), [([1, 2, None, None], "Nobody in b"), ([1, 1, 2, 2], "the same for")]
)
def test_what_stands_for_the_group_cannot_be_adjusted_for(values, message):
    covariates = pd.DataFrame({"dose": values}, dtype=float)
    with pytest.raises(ocdlab.InputError, match=message):
        design(pd.Series(range(4)), pd.Series(list("aabb")), covariates, adjust=["dose"])


def test_reweighting_gives_the_posterior_under_the_other_prior():
    """An observation of 2.6 with an SD of 1, under normal priors of variance 1, 2 and 1/2."""
    z = np.random.default_rng(0).normal(1.3, 0.5**0.5, (4, 10_000))
    table = pd.DataFrame({"parameter": "a", "term": ["a - b", "log prior"], "estimate": 1.3})
    predictors = design(pd.Series(range(2)), pd.Series(["a", "b"]))
    population = Population.of(table, np.stack([z, -(z**2) / 2], axis=-1), predictors)
    found = effects.from_hierarchy(population.table, NORMAL)
    again = sensitivity.of_effects(population, found, NORMAL).set_index("change")
    assert again["estimate"].tolist() == pytest.approx([2.6 * 2 / 3, 2.6 / 3], abs=0.04)
    assert found["verdict"].tolist() == ["not found"]
    assert again["moved"].to_dict() == {"wider": True, "narrower": False}


@pytest.fixture(scope="module")
def study():
    """Four groups who came twice. The first learns more slowly than the others."""
    model = replace(
        ADJUSTED_MODELS["rescorla-wagner"],
        focus=("alpha",),
        additions=lambda study: Additions(
            [Finding("own", "", "", f"There were {len(study.people)} visits.")],
            tables={"own": study.population(study.fits[0].model)},
        ),
    )
    parts = []
    for seed, (group, visit) in enumerate((g, v) for g in LONG_NAMES for v in ("post", "pre")):
        settings = {"trials": 120, "beta": 5, "alpha": 0.04 if group == LONG_NAMES[0] else 0.4}
        trials = ocdlab.simulate("bandit", 4, model=model, settings=settings, seed=seed).trials
        who = trials["participant"] + f"-{seed // 2}"
        parts.append(trials.assign(participant=who, visit=visit, group=group))
    return ocdlab.fit(pd.concat(parts), model, task="bandit")


def test_findings_name_the_groups_that_differ_and_which_way(study):
    assert ",".join(study.findings) == "topic,measure,verdict,estimate,low,high,statement"
    rows = study.findings.query("topic == 'group difference' and measure == 'alpha'")
    assert rows["verdict"].tolist() == ["found"] * 3 + ["not found"]
    assert f"is lower in {LONG_NAMES[0]} than in {LONG_NAMES[1]}" in rows["statement"].iloc[0]
    assert rows["low"].iloc[0] < 0.04 - 0.4 + 0.1 and rows["high"].iloc[0] < 0
    assert "There were 32 visits." in study.page().statements
    assert len(study.tables()["own"]) == len(study.population)
    assert f"{LONG_NAMES[0]} at post - {LONG_NAMES[0]} at pre" in set(study.population["term"])
    assert (
        study.reliability.set_index("measure")["hierarchy"][["alpha", "beta"]].between(0, 1).all()
    )


def test_the_cohorts_table_does_not_mark_what_the_findings_cannot_tell(study):
    def n_marked(result):
        (cohort,) = (each for each in result.page().sections if each.title == "The cohort")
        table = next(each for each in cohort.blocks if hasattr(each, "frame"))
        return table.marked[result.effects.index.intersection(table.frame.index)].sum()

    assert n_marked(study) >= 3
    assert n_marked(replace(study, effects=study.effects.assign(verdict="cannot tell"))) == 0


def test_tables_say_which_numbers_are_logarithms_and_hold_the_means_of_many_groups():
    trials = pd.concat(
        ocdlab.simulate("bandit", 9, settings={"trials": 60}, seed=seed).trials.assign(visit=visit)
        for seed, visit in enumerate(["test", "retest"])
    )
    people = pd.DataFrame({"participant": trials["participant"].unique(), "group": [*"abc"] * 3})
    result = ocdlab.fit(trials, "rescorla-wagner", participants=people, workers=1)
    assert (result.effects["kind"] == "mean").sum() == 6
    assert "cohort mean" not in set(result.findings["topic"])
    sections = {each.title: each.blocks for each in result.page().sections}
    cohort, sensitive = (
        next(each.frame["term"] for each in sections[title] if hasattr(each, "frame"))
        for title in ("The cohort", "Prior sensitivity")
    )
    assert {"mean a (log10)", "reliability"} <= set(cohort) and "mean a (log10)" in set(sensitive)


def test_every_figure_holds_four_long_group_names(study):
    plots = {name: plot for name, plot in study.page().plots.items() if "group-" not in name}
    assert {"findings", "differences", "population", "learning-curves"} <= set(plots)
    assert [(name, fault) for name in plots for fault in layout_faults(plots[name].figure())] == []


def test_a_model_that_misses_the_behaviour_cannot_tell():
    cohort = ocdlab.simulate(
        "bandit", 10, model="no-trace", settings={"repetition": 2, "trials": 150}
    )
    people = cohort.participants[["participant"]].assign(group=["a", "b"] * 5)
    result = ocdlab.fit(
        cohort.trials, "traces", "map", participants=people, settings={"alpha": 0.01}
    )
    findings = result.findings.set_index(["topic", "measure"]).sort_index()
    assert set(findings.loc["model check", "verdict"]) == {"failed"}
    assert set(findings.loc["group difference", "verdict"]) == {"cannot tell"}
    assert set(result.effects["verdict"]) == {"cannot tell"}  # which the figures go by
    assert "fails a predictive check" in result.flags["reason"].tolist()
