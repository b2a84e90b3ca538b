import numpy as np
import pandas as pd
import pytest

import srdgene as sg

SURVIVAL = {"time": "time", "event": "event"}


@pytest.fixture
def run(patients):
    """The gene test on patients, some of whose columns are replaced or added."""

    def select(columns=(), **options):
        adata = patients(n_samples=60, n_genes=20)
        for name, make in dict(columns).items():
            adata.obs[name] = make(adata.obs)
        sg.tl.select(adata, model=False, quiet=True, **options)
        return adata

    return select


def coded(event, censored):
    return lambda obs: pd.Series([event if e else censored for e in obs["event"]], obs.index)


@pytest.mark.parametrize(
    "pair",
    [
        (1, 0), (1.0, 0.0), ("TRUE", "FALSE"), ("Yes", "no"), ("deceased", "living"),
        ("1:DECEASED", "0:LIVING"), ("Dead", "Alive"), ("recurrence", "norecurrence"),
        ("1:Recurred/Progressed", "0:DiseaseFree"), ("DEAD OF DISEASE", "alive with disease"),
        ("event", "censored"), ("Relapse", "No relapse"), ("2:dead", "1:alive"),
    ],
)  # fmt: skip
def test_events_are_read_as_people_write_them(run, pair):
    found, plain = run({"event": coded(*pair)}, **SURVIVAL), run(**SURVIVAL)
    pd.testing.assert_frame_equal(sg.get.genes(found), sg.get.genes(plain))
    assert "Event" in sg.get.decisions(found)["topic"].tolist()


@pytest.mark.parametrize(
    ("column", "pair"),
    [("status", (2, 1)), ("status", ("A", "B")), ("censored", (0, 1)), ("is_alive", (False, True))],
)
def test_a_coding_that_could_go_either_way_is_asked_for(run, column, pair):
    with pytest.raises(sg.InputError, match=f"which of .* in '{column}' means.*event="):
        run({column: coded(*pair)}, time="time", event=column)
    found = run({column: coded(*pair)}, time="time", event=(column, pair[0]))
    assert sg.get.samples(found)["event"].tolist() == found.obs["event"].tolist()


def test_a_third_code_is_asked_about_and_several_may_be_the_event(run):
    columns = {"end": lambda obs: obs["event"] * (1 + np.arange(60) % 2)}
    with pytest.raises(sg.InputError, match="not plain"):
        run(columns, time="time", event="end")
    found = run(columns, time="time", event=("end", [1, 2]))
    assert sg.get.summary(found)["response"]["n_events"] == found.obs["event"].sum()


def test_times_may_be_text_with_marks_of_missing_values(run):
    def as_text(obs):
        return ["[Not Available]", *obs["time"].astype(str)[1:]]

    found = run({"time": as_text}, **SURVIVAL)
    assert sg.get.samples(found)["time"].tolist() == found.obs["time"][1:].astype(float).tolist()
    assert "left out: 1." in sg.get.summary(found)["warnings"][0]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"time": lambda obs: obs["time"] - 5}, SURVIVAL, "cannot be negative"),
        ({"time": lambda obs: "2020-01-05"}, SURVIVAL, "holds text"),
        ({"time": lambda obs: 3.0}, SURVIVAL, "the same in all"),
        ({"event": lambda obs: 0}, SURVIVAL, "0 of 60 samples had the event"),
        ({"event": lambda obs: np.arange(60) < 3}, SURVIVAL, "3 of 60 samples had the event"),
        ({}, {"time": "time"}, "needs both"),
        ({}, {"event": "event"}, "needs both"),
        ({}, {"time": "time", "event": "time"}, "both the time and the event"),
        ({}, {"time": "time", "event": ("event", "dead")}, "no event 'dead'"),
        ({}, {"outcome": "level", **SURVIVAL}, "one outcome"),
        ({}, {"horizon": 1e9, **SURVIVAL}, "past the longest"),
        ({}, {"horizon": -1, **SURVIVAL}, "above 0"),
        ({}, {"clinical": ["event"], **SURVIVAL}, "is the outcome"),
        ({}, {"outcome": "time"}, "censored.*\n.*time='time' event='event'"),
        ({}, {"groupby": "time"}, "censored"),
        ({"OS_MONTHS": lambda obs: obs.pop("time")}, {"outcome": "OS_MONTHS"}, "censored"),
        ({}, {"groupby": "level"}, "A number goes with outcome="),
        ({"level": lambda obs: 7}, {"outcome": "level"}, "the same in all 60"),
        ({"level": lambda obs: np.inf}, {"outcome": "level"}, "infinite"),
        ({"level": lambda obs: np.nan}, {"outcome": "level"}, "needs 4 samples"),
        ({"grade": coded("high", "low")}, {"outcome": "grade"}, "order="),
        ({"grade": coded("high", "low")}, {"outcome": "grade", "order": ["low", "hi"]}, "no grade"),
        ({"grade": coded("high", "low")}, {"outcome": "grade", "order": ["low"]}, "two or more"),
        ({"x": lambda o: 2 * o["level"]}, {"outcome": "level", "covariates": "x"}, "alone give"),
        ({"x": lambda o: -o["level"]}, {"outcome": "x", "outcome_scale": "log"}, "negative"),
        ({}, {"outcome": "level", "reference": "a"}, "only with groupby="),
        ({}, {"outcome": "level", "interaction": "event"}, "only with groupby="),
        ({}, {"outcome": "level", "wrong_labels": 0.6}, "below 0.5"),
        ({}, {"groupby": "event", "order": [0, 1]}, "only with outcome="),
    ],
)  # fmt: skip
def test_bad_input_names_its_cause(run, columns, options, message):
    with pytest.raises(sg.InputError, match=message):
        run(columns, **options)


def test_a_time_that_nothing_censors_can_be_a_number(run):
    assert sg.get.summary(run(outcome="time", event="none"))["response"]["kind"] == "number"
    planned = run({"hours": lambda obs: np.arange(60) % 4 * 6}, outcome="hours")
    assert sg.get.summary(planned)["classes"] == dict.fromkeys(["0", "6", "12", "18"], 15)


def test_levels_count_as_their_places_however_the_order_is_given(run):
    def grades(obs):
        return pd.qcut(obs["level"], 3, ["well", "moderate", "poor"])

    ordered = run({"grade": grades}, outcome="grade")
    listed = run(
        {"grade": lambda o: grades(o).astype(str)},
        outcome="grade",
        order=["Well", "moderate", "poor"],
    )
    numbered = run({"grade": lambda obs: grades(obs).cat.codes + 1}, outcome="grade")
    for other in (listed, numbered):
        pd.testing.assert_frame_equal(sg.get.genes(ordered), sg.get.genes(other), atol=1e-6)
    assert sg.get.summary(listed)["outcomes"] == ["well", "moderate", "poor"]
