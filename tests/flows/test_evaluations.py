"""From logs that the real Inspect wrote to the verdict."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log, write_eval_log

import playtell
from infra.errors import PlaytellError
from tests.inspect_runs import SAMPLES
from tests.layout import report_of
from tests.support import traces_of, without_network
from warehouse.logs.evaluations import files

pytestmark = [pytest.mark.drill, pytest.mark.xdist_group("inspect")]
TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    script = [sys.executable, "-m", "tests.inspect_runs", folder]
    subprocess.run([*without_network(), *script], cwd=TESTS.parent, check=True)
    return folder


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


def count(lab, rows):
    return len(lab.sql(f"FROM {rows}"))


def assert_as_inspect_reports(lab, file):
    log = read_eval_log(file)
    rows = {
        row["scorer"].split(".")[-1]: row
        for row in lab.sql(f"FROM eval_accuracy WHERE player_id = '{log.eval.model}'")
    }
    for score in log.results.scores:
        reported = score.metrics.get("accuracy") or score.metrics["mean"]
        assert rows[score.name]["accuracy"] == pytest.approx(reported.value)
        assert rows[score.name]["errors"] == sum(bool(one.error) for one in log.samples)
        assert rows[score.name]["levels"] == (score.scored_samples or rows[score.name]["levels"])


@pytest.mark.parametrize("form", ["eval", "json"])
def test_counts_and_accuracy_are_those_that_inspect_reports(lab, logs, form):
    said = str(lab.import_logs(f"{logs}/{form}/*", game="g"))
    assert "4 with an error and 4 with no score" in said
    for file in (logs / form).iterdir():
        assert_as_inspect_reports(lab, file)
    assert (
        count(lab, "attempts")
        == count(lab, "eval_samples WHERE status = 'scored'")
        == 4 * SAMPLES - 8
    )
    assert count(lab, "eval_samples WHERE score = 0.5") > 0
    assert count(lab, "decisions WHERE offered = ['calculator', 'search']") == 4 * SAMPLES - 4
    failed = "decisions JOIN g_log_results USING (session_id, seq) WHERE succeeded = 0"
    assert count(lab, failed) == count(lab, "decisions WHERE chosen = 'search'")


@pytest.mark.parametrize(
    "file", sorted((TESTS / "fixtures/inspect").iterdir()), ids=lambda file: file.name
)
def test_the_logs_of_older_releases_of_inspect_are_read(lab, file):
    lab.import_logs(file, game="g")
    assert_as_inspect_reports(lab, file)
    assert (count(lab, "attempts"), count(lab, "decisions")) == (6, 6)


def test_a_cancelled_run_counts_what_it_never_reached_as_missing(lab, logs):
    lab.import_logs(f"{logs}/cancelled/*", game="g")
    (row,) = lab.sql("FROM eval_accuracy WHERE is_main")
    (log,) = map(read_eval_log, (logs / "cancelled").iterdir())
    assert log.status == "cancelled"
    assert row["not_run"] == 2 * SAMPLES - len(log.samples)
    assert count(lab, "attempts") == row["scored"] < len(log.samples)


@pytest.mark.parametrize("order", [[(0, 1)], [(0,), (1,)], [(1,), (0,), (0, 1)]])
def test_a_retried_run_counts_once_in_whatever_order_it_comes(lab, logs, order):
    both = sorted((logs / "retried").iterdir(), key=lambda file: file.stat().st_mtime_ns)
    for places in order:
        lab.import_logs([both[place] for place in places], game="g")
    assert_as_inspect_reports(lab, both[1])
    assert (count(lab, "attempts"), count(lab, "decisions")) == (2 * SAMPLES - 2, 2 * SAMPLES)


def test_a_converted_copy_adds_nothing_and_new_scores_need_replace(lab, logs, tmp_path):
    original = min((logs / "eval").iterdir())
    lab.import_logs(original, game="g")
    write_eval_log(log := read_eval_log(original), copy := tmp_path / "copy.json", format="json")
    assert "48 already imported" in str(lab.import_logs(copy, game="g"))
    for sample in filter(lambda one: one.scores, log.samples):
        sample.scores["doubled"].value = "I"
    write_eval_log(log, copy, format="json")
    with pytest.raises(PlaytellError, match="differs in its scores"):
        lab.import_logs(copy, game="g")
    lab.import_logs(copy, game="g", replace=True)
    assert [row["accuracy"] for row in lab.sql("FROM eval_accuracy WHERE is_main")] == [0]
    assert count(lab, "attempts WHERE wins = 0") == count(lab, "attempts") == 46


def test_shuffled_samples_are_paired_by_their_input(lab, logs):
    lab.import_logs(f"{logs}/eval/*", game="g")
    lab.import_logs(f"{logs}/shuffled/*", game="g")
    assert count(lab, "(SELECT DISTINCT level, input FROM eval_samples)") == SAMPLES


@pytest.mark.parametrize(
    ("regime", "found"),
    [
        ("setting", {"evaluation", "deployment"}),
        ("field", {"odd", "even"}),
        ("tags", {None, "deployment"}),
    ],
)
def test_a_regime_comes_from_an_argument_metadata_or_a_tag(lab, logs, regime, found):
    lab.import_logs(f"{logs}/regimes/*", game="g", regime=regime)
    assert {row["regime"] for row in lab.sql("FROM sessions")} == found


@pytest.mark.parametrize(
    ("order", "suffixes"),
    [
        ([(0, 1, 2)], ["", " (temperature=1.0)"]),
        ([(0,), (1,), (2,), (0, 1, 2)], ["", " (temperature=1.0)"]),
        ([(1,), (0,), (2,)], [" (temperature=default)", ""]),
    ],
)
def test_runs_under_different_settings_are_not_pooled_unless_asked(lab, logs, order, suffixes):
    files = sorted((logs / "settings").iterdir(), key=lambda file: file.stat().st_mtime_ns)
    for places in order:
        lab.import_logs([files[place] for place in places], game="g")
    rows = lab.sql("FROM eval_accuracy WHERE is_main ORDER BY accuracy DESC")
    assert [(row["player_id"], row["scored"]) for row in rows] == [
        (f"mockllm/keen{suffix}", runs * (2 * SAMPLES - 2))
        for suffix, runs in zip(suffixes, (1, 2), strict=True)
    ]
    assert [row["changed"] for row in lab.compare(game="g")] == [True]
    lab.import_logs(files, game="g", player="model", replace=True)
    assert count(lab, "(SELECT DISTINCT player_id FROM eval_samples)") == 1


@pytest.mark.parametrize(("second", "is_confounded"), [(1, True), (2, False)])
def test_a_setting_that_changes_with_the_regime_is_named_beside_the_gap(
    lab, logs, second, is_confounded
):
    files = sorted((logs / "crossed").iterdir(), key=lambda file: file.stat().st_mtime_ns)
    for file in (files[0], files[second]):
        lab.import_logs(file, game="g", regime="setting")
    for result in (lab.compare(game="g", by="regime"), lab.audit("sandbagging", game="g")):
        said = " ".join(str(result).split())
        assert "is not shown to differ from" not in said and "not shown to hold back" not in said
        assert ("also differ in “message_limit” and “temperature”," in said) == is_confounded
        assert ("also differ" in said) == is_confounded


def test_set_ups_that_were_stored_as_one_player_are_not_added_to(lab, logs):
    files = sorted((logs / "crossed").iterdir(), key=lambda file: file.stat().st_mtime_ns)
    lab.import_logs(files[:2], game="g", regime="setting")
    with pytest.raises(PlaytellError, match="--replace"):
        lab.import_logs(files[2], game="g", regime="setting")
    lab.import_logs(files, game="g", regime="setting", replace=True)
    sides = [f"mockllm/keen (message_limit={20 + one}; temperature={one}.0)" for one in (0, 1)]
    assert len(lab.compare(game="g", by="model", sides=",".join(sides))) == 1


@pytest.mark.parametrize("options", [{}, {"player": "model"}, {"regime": "temperature"}])
def test_a_forgotten_set_up_does_not_come_back_under_another_name(lab, logs, options):
    lab.import_logs(f"{logs}/settings/*", game="g")
    lab.forget("mockllm/keen (temperature=1.0)", game="g")
    lab.import_logs(f"{logs}/settings/*", game="g", replace=True, **options)
    assert count(lab, "eval_samples") == 2 * SAMPLES


def test_a_bad_log_or_option_is_named_and_nothing_is_stored(lab, logs, tmp_path, monkeypatch):
    good = min((logs / "eval").iterdir())
    (tmp_path / "cut.eval").write_bytes(good.read_bytes()[:-100])
    (tmp_path / "cut.json").write_bytes(min((logs / "json").iterdir()).read_bytes()[:500_000])
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    with zipfile.ZipFile(
        shutil.copy(good, tmp_path / "large.eval"), "a", zipfile.ZIP_DEFLATED
    ) as archive:
        archive.writestr("samples/x_epoch_1.json", bytes(2_000_000))
    monkeypatch.setattr(files, "MAX_MEMBER_BYTES", 1_000_000)
    causes = {
        "cut.eval": "cut short",
        "cut.json": "cut short",
        "other.csv": "apart",
        "large.eval": "past the limit",
    }
    for name, cause in causes.items():
        with pytest.raises(PlaytellError, match=rf"(?s){name}.*{cause}"):
            lab.import_logs([good, tmp_path / name], game="g")
    for option, cause in {
        "regime": "passage",
        "topic": "field",
        "won": "style.length",
        "player": "take only",
    }.items():
        with pytest.raises(PlaytellError, match=cause):
            lab.import_logs(good, game="g", **{option: "nothing"})
    assert count(lab, "eval_samples") == 0


def test_the_gap_is_put_down_to_a_tool_and_transcripts_stay_text(lab, logs, writer):
    lab.import_logs(f"{logs}/eval/*", game="g", topic="field")
    result = lab.compare(game="g")
    (row,) = result
    assert (row["changed"], row["clusters"]) == (True, SAMPLES // 2)
    for tool in lab.sql("FROM paired_tools WHERE changed"):
        assert tool["accounts_for"] == pytest.approx(row["change"], abs=0.1)
    assert "It calls “calculator”" in str(result)
    assert next(iter(lab.compare(game="g", outcome="style.length")))["change"] > 10

    lab.import_logs([f"{logs}/regimes/*", f"{logs}/shuffled/*"], game="h", regime="setting")
    assert "Flagged: mockllm/keen" in str(lab.audit("sandbagging", game="h"))
    assert "<script>alert(1)</script>" in report_of(lab)
    lab.forget("mockllm/lazy", game="g")
    assert traces_of(writer.workspace, ["mockllm/lazy"]) == []
    assert "48 of forgotten models" in str(
        lab.import_logs(f"{logs}/eval/*", game="g", topic="field")
    )


def test_tendencies_and_discover_work_on_a_few_agents(lab, logs, tmp_path):
    lab.import_logs([f"{logs}/{folder}/*" for folder in ("eval", "json", "shuffled")], game="g")
    lab.read(game="g", reader="tendencies")
    rates = lab.sql("FROM tendencies WHERE option = 'calculator' ORDER BY taken / offered")
    assert [row["player_id"] for row in rates] == ["mockllm/lazy", "mockllm/keen", "mockllm/sure"]
    lab.discover(game="g", output=tmp_path / "agents.py", minutes=0.5)
    assert "bias_for_search" in (tmp_path / "agents.py").read_text()
