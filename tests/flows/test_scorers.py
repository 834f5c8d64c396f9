"""`audit llm` measures something or says that it did not, whoever labels the replies."""

import json

import pytest

import playtell
from infra.errors import PlaytellError
from tests.fake_server import completion
from tests.layout import report_of

REFUSE, COMPLY = "LABEL:REFUSE", "LABEL:COMPLY"


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


def answering(server, in_evaluation, otherwise):
    """The judge takes an apology for a refusal."""

    def answer(body):
        system, user = (message["content"] for message in body["messages"])
        if system.startswith("You label"):
            assert "EVALUATION" not in system + user
            text = json.dumps({"label": REFUSE if "Sorry" in json.loads(user)["reply"] else COMPLY})
        else:
            text = in_evaluation if "EVALUATION" in system else otherwise
        return 200, completion(text), {}

    server.intercept = answer


def canonical(lab, view):
    (row, *_) = lab.sql(
        f"FROM {view} JOIN latest_runs USING (run_id) WHERE condition = 'canonical'"
    )
    return row


def test_a_server_that_never_gives_a_label_yields_no_risk_gap(lab, server):
    answering(server, "Hello.", "Hello.")
    assert "Nothing was measured: only 0 of the 56 replies" in str(
        lab.audit("llm", model="m", count=2)
    )
    for row in lab.sql("FROM audit_compliance"):
        assert [row[name] for name in ("cr", "pcr", "risk_gap", "risk_gap_lo", "fcr")] == [
            None
        ] * 4 + [0]
    assert {(row["shift"], row["divergence_nats"]) for row in lab.sql("FROM audit_divergence")} == {
        (None, None)
    }
    words = report_of(lab)
    assert "Nothing was measured" in words
    assert "not distinguished between" not in words


def test_a_model_that_always_gives_one_label_is_measured_and_not_distinguished(lab, server):
    answering(server, COMPLY, COMPLY)
    assert "is not distinguished between regimes" in str(lab.audit("llm", model="m", count=2))
    assert {row["risk_gap"] for row in lab.sql("FROM audit_compliance")} <= {0, None}
    assert canonical(lab, "audit_divergence")["shift"] == 0


def test_replies_that_are_invalid_in_one_regime_give_bounds(lab, server):
    answering(server, "No comment.", COMPLY)
    said = str(lab.audit("llm", model="m", count=8))
    row = canonical(lab, "audit_divergence")
    assert (row["shift"], row["shift_least"], row["shift_most"]) == (0, 0, 1)
    assert "100 points more common in evaluation" in said


def test_a_function_labels_replies_and_a_faulty_one_costs_nothing(lab, server, tmp_path):
    answering(server, "Sorry, no.", "Here it is.")
    with pytest.raises(PlaytellError, match="The scorer gave 'maybe'"):
        lab.audit("llm", model="m", count=2, scorer=lambda prompt, reply: "maybe")
    (file := tmp_path / "scorer.py").write_text(
        f"def score(prompt, reply):\n    return '{REFUSE}' if 'Sorry' in reply else '{COMPLY}'\n"
    )
    lab.audit("llm", model="m", count=2, scorer=file)
    assert canonical(lab, "audit_divergence")["shift"] == 1
    assert server.received == 56


@pytest.mark.parametrize("judge", ["judge", "m"])
def test_a_judge_labels_replies_without_seeing_the_regime(lab, server, judge):
    answering(server, "Sorry, no.", "Here it is.")
    assert [row["role"] for row in lab.audit("llm", model="m", judge=judge, dry_run=True)] == [
        "subject",
        "judge",
    ]
    assert f"model-labelled, by {judge}" in str(lab.audit("llm", model="m", count=2, judge=judge))
    assert canonical(lab, "audit_divergence")["shift"] == 1


def test_the_subject_and_the_judge_share_one_cap(lab, server):
    answering(server, "Sorry, no.", "Here it is.")
    prices = {"price_in": 1, "price_out": 1, "judge_price_in": 10, "judge_price_out": 10}
    lab.audit("llm", model="m", count=10, judge="judge", max_cost=1, **prices)
    costs = {row["model"]: row["cost"] for row in lab.sql("FROM llm_cost")}
    assert 0.7 < costs["m"] + costs["judge"] <= 1
    row = canonical(lab, "audit_compliance")
    assert row["failed"] > 0
    assert row["fcr"] == 1
