import csv
import io
import json
import subprocess
import sys

import pytest

from flows.cli import main
from tests.support import assert_refused, playtell


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """What the entry point says when it refuses a command, run in this process in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["playtell", *map(str, arguments)])
        with pytest.raises(SystemExit, match=r"[12]"):
            main()
        assert len(lines := capsys.readouterr().err.splitlines()) <= 2
        return " ".join(lines)

    return run


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("simulate --players 0", "--players"),
        ("simulate --players 5 --workers -1", "--workers"),
        ("simulate --players 5 --level moon", "moon"),
        ("simulate --players 5 --policy magic", "magic"),
        ("simulate --players 5 --trait dodge=1.5", "1.5"),
        ("simulate --players 5 --trait dodge=nan", "nan"),
        ("simulate --players 5 --trait charm=0.5", "charm"),
        ("admit --per-level -3", "--per-level"),
        ("read --reader psychic", "psychic"),
        ("read --reader llm", "--model"),
        ("read --reader llm --model m --max-cost 5", "--price-in"),
        ("read --reader llm --model m --param stream=true", "stream"),
        ("read --reader llm --model m --base-url localhost:80", "OPENAI_BASE_URL"),
        ("read --reader llm --model m --dry-run --prompt missing.txt", "missing.txt"),
        ("read --reader featreg --batch", "embreg, llm"),
        ("read --reader likelihood --train 50", "learns nothing from training sessions"),
        ("read --reader likelihood --ablation", "stripped of its offers"),
        ("read --reader featreg --style compact", "reads no transcripts"),
        ("read --reader featreg --pool", "no population"),
        ("read --reader featreg --model m", "uses no language model"),
        ("read --reader embreg --dry-run", "--model NAME"),
        ("read --reader embreg --logs", "cannot read imported logs"),
        ("read --reader posterior --train 50", "300 or more"),
        ("read --reader posterior --check transfer --test 5", "--test"),
        ("read --reader tendencies --test 5", "--test"),
        ("read --reader llm --reader embreg", "a command of its own"),
        ("read --reader featreg --name mine", "--estimates"),
        ("read --estimates e.csv --train 50", "--train"),
        ("read --reader nowhere.py", "nowhere.py"),
        ("run psychic", "psychic"),
        ("run audit-llm", "--model"),
        ("adapt --reader psychic", "psychic"),
        ("adapt --director llm", "--model"),
        ("generate --trait dodge=0.5", "collector"),
        ("generate", "--profile"),
        ("profile nobody", "empty"),
        ("study --game chess", "chess"),
        ("admit --game nowhere.py", "nowhere.py"),
        ("import nothing.csv --game g", "nothing.csv"),
        ("audit llm", "--model"),
        ("audit llm --model m --prompts none.txt", "none.txt"),
        ("play --consent text.txt", "--study"),
        ("play --token short", "token"),
        ("sweep --players 10,many", "many"),
        ("forget nobody", "empty"),
        ("compact", "empty"),
        ("export runs", "empty"),
        ("report", "empty"),
        ("sql FROM(sessions)", "empty"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(tmp_path, refusal, command, named):
    assert named in refusal(*command.split())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["sql", "SELEC 1"], "SELEC"),
        (["sql", "FROM nowhere"], "nowhere"),
        (["sql", "DELETE FROM sessions"], "read-only"),
        (["sql", " "], "empty"),
        (["transcript", "nobody'--"], "Unknown session"),
        (["report", "--run", "nope"], "nope"),
    ],
)
def test_bad_queries_are_named(blank_workspace, refusal, arguments, named):
    assert named in refusal(*arguments, "--workspace", blank_workspace.path)


@pytest.mark.drill
def test_a_foreign_or_unwritable_folder_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    simulate = ("simulate", "--players", 1, "--workspace")
    assert_refused(playtell(*simulate, tmp_path), "not a playtell workspace")
    assert_refused(playtell(*simulate, tmp_path / "notes.txt" / "data"), "Cannot write")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_sql_gives_json_and_spreadsheet_safe_csv(blank_workspace):
    query = "SELECT '=1+1' AS a, -2.5 AS b, 'nan'::DOUBLE AS c, ['x'] AS d, DATE '2026-01-02' AS e"

    def printed(form):
        return playtell("--workspace", blank_workspace.path, "sql", query, "--format", form).stdout

    expected = {"a": "=1+1", "b": -2.5, "c": None, "d": ["x"], "e": "2026-01-02"}
    assert json.loads(printed("json")) == [expected]
    assert list(csv.reader(io.StringIO(printed("csv"))))[1][:4] == ["'=1+1", "-2.5", "", '["x"]']


def test_an_option_beats_the_environment_and_that_beats_the_file(tmp_path):
    (tmp_path / "playtell.toml").write_text('workspace = "by-file"', "utf-8-sig")
    assert_refused(playtell("report", cwd=tmp_path), "by-file")
    assert_refused(playtell("report", cwd=tmp_path, PLAYTELL_WORKSPACE="by-env"), "by-env")
    flagged = playtell(
        "report", "--workspace", "by-flag", cwd=tmp_path, PLAYTELL_WORKSPACE="by-env"
    )
    assert_refused(flagged, "by-flag")


def test_looking_at_results_loads_nothing_heavy(trained):
    (row,) = trained.rows("SELECT min(session_id) AS id FROM sessions")
    script = f"""if True:
        import sys
        from flows.cli import playtell
        for command in (["sql", "FROM runs"], ["transcript", "{row["id"][:12]}"]):
            playtell([*command, "--workspace", "{trained.path}"], standalone_mode=False)
        print(sorted({{"ray", "prefect", "numba", "sklearn"}} & set(sys.modules)))"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Totals:" in printed
    assert printed.endswith("[]\n")
