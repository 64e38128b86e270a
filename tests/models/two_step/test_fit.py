"""From simulated trials to findings and the report's section on staying."""

import numpy as np
import pandas as pd
import pytest

import ocdlab
from ocdlab.report.tables import typeset


@pytest.fixture(scope="module")
def study():
    """Patients are less model-based, and `score` has nothing to do with it."""
    cohorts = {
        group: ocdlab.simulate("two-step", 12, settings={"w": w, "beta": 7}, seed=seed).trials
        for seed, (group, w) in enumerate({"control": 0.95, "OCD": 0.05}.items())
    }
    trials = pd.concat(
        each.assign(participant=group + each["participant"], group=group)
        for group, each in cohorts.items()
    )
    listed = trials[["participant", "group"]].drop_duplicates()
    listed["score"] = np.random.default_rng(0).normal(size=len(listed))
    fit = ocdlab.fit(
        trials.drop(columns="group"), "hybrid-traces", "map", participants=listed, workers=1
    )
    return trials, fit


def test_findings_say_that_model_based_control_differs(study):
    own = study[1].findings.query("topic == 'model-based control'").set_index("statement")
    (difference,) = own.index[own.index.str.contains("than")]
    claim = difference.removeprefix("By the stay regression, ")
    assert claim != difference and claim.startswith(("OCD shows less", "control shows more"))
    assert own.loc[difference, "verdict"] == "found"
    assert own["verdict"][own.index.str.contains("go with score")].tolist() == ["not found"] * 2


def test_the_regressions_table_leads_with_the_model_based_effect_and_marks_the_difference(study):
    (section,) = (each for each in study[1].page().sections if each.title == "Stay probabilities")
    table = section.blocks[-1]
    assert table.terms[table.frame["parameter"].iloc[0]].label == "Reward × transition"
    marked = table.frame[table.marked].query("parameter == 'reward_transition'")["term"]
    assert set(marked) == {"mean control", "OCD - control"}


def test_the_stay_tables_columns_are_not_headed_by_the_parameters_of_the_same_name():
    page = ocdlab.fit(ocdlab.simulate("two-step", 2).trials, "stay", "map").page()
    (section,) = (each for each in page.sections if each.title == "Stay probabilities")
    columns = typeset(section.blocks[2], page.terms).columns
    assert columns["reward"].heading == "Trial before"
    assert columns["transition"].heading == "Its transition"


def test_no_finding_claims_a_trace_imbalance(study):
    on_traces = study[1].findings.query("measure == 'nu_diff'")
    assert set(on_traces["verdict"]) == {"cannot tell"}
    assert on_traces["statement"].str.contains("unequal learning rates").all()


def test_the_chances_of_staying_are_each_groups_own(study):
    trials, fit = study
    before = trials.groupby("participant")[["choice1", "outcome", "common"]].shift()
    stayed = trials["choice1"] == before["choice1"]
    chosen = (before["outcome"] == 1) & (before["common"] == 0) & (trials["group"] == "OCD")
    expected = stayed[chosen].groupby(trials["participant"][chosen].to_numpy()).mean().mean()
    shares = fit.tables()["stay_probabilities"].set_index(["group", "reward", "transition"])
    assert shares.loc[("OCD", "rewarded", "rare"), "observed"] == pytest.approx(expected)
    np.testing.assert_allclose(shares["predicted"], shares["observed"], atol=0.06)
    assert fit.estimates["n_trials"].eq(200).all() and len(fit.trialwise) == 24 * 400
