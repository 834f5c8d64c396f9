import contextlib
import csv
import json

import duckdb
import pytest

from flows.experiments.unread import read_new_sessions
from flows.games import open_lab
from flows.orchestration.schedules import planned
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from sim.admission import admit, refuse_lost_traits
from sim.lab import Job
from tests.fake_server import completion
from tests.layout import read_report
from tests.support import assert_refused, in_process, playtell, traces_of
from tests.toys import Toy


@pytest.mark.drill
def test_a_trait_that_loses_admission_fails_every_run_until_it_is_back(make_lab):
    sound, dead = (lambda t, rng: t["a"] + rng.normal(0, 0.01)), (lambda t, rng: rng.random())
    for seed, (signal, fails) in enumerate(
        [(dead, False), (sound, False), (dead, True), (dead, True), (sound, False)]
    ):
        lab = make_lab(Toy(a=signal), seed=seed)
        with (
            pytest.raises(PlaytellError, match="a is now rejected")
            if fails
            else contextlib.nullcontext()
        ):
            refuse_lost_traits(lab, admit(lab))


@pytest.mark.drill
def test_reading_takes_only_unread_sessions_and_a_cap_leaves_the_rest_for_later(
    command, workspace, make_lab, server
):
    command("simulate", "--players", 8)
    lab = make_lab()
    assert read_new_sessions(lab, "posterior")
    assert read_new_sessions(lab, "posterior") is None
    runs = []
    for _ in range(3):
        with open_lab(
            lab.job.model_copy(update={"model": ModelOptions(model="fake", max_tokens=700_000)})
        ) as capped:
            runs.append(read_new_sessions(capped, "llm"))
    assert (list(map(bool, runs)), server.received) == ([True, True, False], 24)
    read = workspace.rows("SELECT count(*) AS n FROM readings WHERE split = 'new' GROUP BY reader")
    assert read == [{"n": 32}] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[schedules.reading]\nreader = 'llm'\nmodel = 'm'", "a cap on each run"),
        ("[schedules.lunch]", "unknown schedule 'lunch'"),
        ("[schedules.audit]\nevery = 'often'", "every: write"),
        ("[schedules.audit]\nevery = '1h'\ncron = '* * * * *'", "not both"),
        ("schedules = 5", "as sections"),
    ],
)
def test_a_bad_schedule_is_refused(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "playtell.toml").write_text(text)
    with pytest.raises(PlaytellError, match=message):
        planned(Job(workspace=tmp_path))


@pytest.mark.drill
def test_a_sweep_measures_projects_and_keeps_no_timed_session(command, workspace):
    count = "SELECT count(*) FROM sessions"
    before = workspace.rows(count)
    assert "projected_workers" in command(
        "sweep", "--workers", "1,2", "--players", 100, "--batch-size", 25
    )
    assert workspace.rows(count) == before
    assert [
        (row["workers"], 1000 < row["bytes_a_session"] < 20_000)
        for row in workspace.rows("FROM scaling ORDER BY 2")
    ] == [
        (1, True),
        (2, True),
    ]
    command("sweep", "--train", "12,100", "--seconds", "5,130", "--preset", "quick")
    rows = workspace.rows("FROM accuracy_by_data WHERE reader = 'linreg' ORDER BY train, seconds")
    assert rows[0]["rho"] + 0.2 < rows[3]["rho"]
    command("report", "--run", workspace.rows("FROM scaling")[0]["run_id"])
    assert "A projection" in read_report(workspace)[0]


@pytest.mark.drill
def test_the_benchmark_is_frozen_and_the_same_in_each_format(writer, pool, tmp_path):
    run = in_process(writer.workspace)
    for form in ("parquet", "csv"):
        run("export", "--output", tmp_path / form, "--format", form)

    def totals(form):
        files = [
            f"'{tmp_path}/{form}/{name}.{form}'" for name in ("truth", "summaries", "transcripts")
        ]
        return duckdb.sql(f"""
            SELECT population, split, count(*), min(session_id), round(sum(dodge + hit_rate), 6), sum(len(transcript))
            FROM '{tmp_path}/{form}/sessions.{form}' NATURAL JOIN {" NATURAL JOIN ".join(files)}
            GROUP BY ALL ORDER BY ALL""").fetchall()

    parquet, text = totals("parquet"), totals("csv")
    assert parquet == text
    assert [row[2] for row in parquet] == [90, 210, 90, 210]
    assert parquet[0][3] == "00a61c9d986022726ec8"
    assert "| `hit_rate` | double | hits a minute" in (tmp_path / "csv/schema.md").read_text()


def test_any_view_exports_and_its_text_cannot_run_as_a_formula(writer, tmp_path):
    run = in_process(writer.workspace)
    (log := tmp_path / "log.csv").write_text("p,o,c\n=1+1,a|-b,-b\n")
    run("import", log, *"--game g --player p --offered o --chosen c".split())
    for name in ("out.csv", "out.jsonl"):
        run("export", "decisions", "--output", tmp_path / name)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["player_id"], row["chosen"], json.loads(row["offered"])) == (
        "'=1+1",
        "'-b",
        ["a", "-b"],
    )
    assert json.loads((tmp_path / "out.jsonl").read_text())["player_id"] == "=1+1"
    with pytest.raises(PlaytellError, match="no table or view"):
        run("export", "nothing; DROP", "--output", tmp_path / "x.csv")


@pytest.mark.drill
def test_the_doctor_names_a_damaged_file_and_a_model_that_is_not_served(workspace, server):
    def doctor(*checks, **settings):
        return playtell("doctor", *checks, "--workspace", workspace.path, **settings)

    assert doctor("workspace", "model", PLAYTELL_MODEL="fake").returncode == 0
    file = next(workspace.path.glob("generations/*/[0-9]*/decisions.parquet"))
    content = bytearray(file.read_bytes())
    content[len(content) // 3] ^= 1
    file.write_bytes(content)
    result = doctor("workspace", "model", PLAYTELL_MODEL="other")
    assert_refused(result, "workspace, model")
    assert f"{file} is damaged" in result.stdout
    file.unlink()
    assert "lacks 1 of its files" in doctor("workspace").stdout


@pytest.mark.drill
def test_a_forgotten_player_leaves_no_trace_and_an_import_does_not_bring_them_back(
    writer, tmp_path, server
):
    workspace, run = writer.workspace, in_process(writer.workspace)
    rows = (
        f"{name},{name}-day{i % 2},{'ab'[i % 3 > 0]},{i * len(name)}"
        for name in ("zelda", "link")
        for i in range(30)
    )
    (log := tmp_path / "log.csv").write_text(
        "\n".join(["p,s,c,hp,o", *(f"{row},a|b" for row in rows), "zelda,x,z,1,a|b"])
    )
    mapping = "--player p --session s --state hp --offered o --chosen c --skip-bad".split()
    run("import", log, "--game", "g", *mapping)
    run("import", log, "--game", "other", *mapping, "--where", "p = 'link'")
    server.intercept = lambda body: (200, completion('{"bold": 0.5}'), {})
    run(*"read --reader llm --model m --game g --describe bold=bold".split())
    run("report")
    theirs = [
        row["session_id"] for row in workspace.rows("FROM sessions WHERE player_id = 'zelda'")
    ]
    with pytest.raises(PlaytellError, match="several games"):
        run("forget", "link")
    run("compact")
    for _ in range(2):
        run("forget", "zelda")
    assert "Left out 31 of forgotten players" in run("import", log, "--game", "g", *mapping)
    assert traces_of(workspace, ["zelda", *theirs]) == []
    assert len(workspace.rows("FROM llm_attempts")) == 6
    run("forget", "link", "--game", "g")
    assert workspace.rows(
        "SELECT DISTINCT game FROM decisions UNION SELECT game FROM adjusted_tendencies"
    ) == [{"game": "other"}]
    run("report")
