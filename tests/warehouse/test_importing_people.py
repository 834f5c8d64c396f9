"""`import --people`, and the variables and selections that are made from it."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

import playtell
from infra.errors import PlaytellError
from readers.variables.selection import select_people
from readers.variables.table import VariableTable
from tests.support import traces_of
from warehouse.storage.batches import table_of

SURVEY = "Who,Age,Group,Left handed\nann,31,a,yes\nbo,NA,b,no\nzelda,45,a,\n"


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


@pytest.fixture
def add(lab, tmp_path):
    def import_people(text, **options):
        (file := tmp_path / "people.csv").write_text(text, "utf-8")
        return str(lab.import_logs(file, game="g", people=True, player="who", **options))

    return import_people


def numbers(lab, name):
    return {
        row["player_id"]: row["number"]
        for row in lab.sql(f"FROM person_variables WHERE variable = '{name}'")
    }


def log_of(lab, *players):
    rows = pa.table({"who": players, "took": [True] * len(players)})
    lab.import_logs(rows, game="g", player="who", offer="deal", picked="took")


def test_every_column_is_kept_with_its_type(lab, add):
    assert "3 columns for 3 people" in add(SURVEY)
    assert numbers(lab, "age") == {"ann": 31, "bo": None, "zelda": 45}
    assert numbers(lab, "left_handed") == {"ann": 1, "bo": 0, "zelda": None}
    assert list(lab.sql("SELECT texts['group'] AS g FROM imported_people ORDER BY player_id")) == [
        {"g": group} for group in "aba"
    ]


def test_it_says_who_is_in_only_one_table(lab, add):
    log_of(lab, "ann", "bo", "cy")
    said = add(SURVEY)
    assert "table but not in the logs: 1 person ('zelda')" in said
    assert "logs but not in the table: 1 person ('cy')" in said


def test_a_later_table_adds_columns_and_says_what_it_changes(lab, add):
    add(SURVEY)
    assert "replaces" not in add(SURVEY)
    assert len(lab.sql("FROM imported_variables")) == 9
    assert "replaces 1 earlier value of 'age'" in add("who;age;score\nann;32;1,5\n")
    assert numbers(lab, "age") == {"ann": 32, "bo": None, "zelda": 45}
    assert numbers(lab, "score") == {"ann": 1.5}


def test_replacing_the_people_and_replacing_the_logs_leave_each_other_alone(lab, add):
    log_of(lab, "ann")
    add(SURVEY)
    rows = pa.table({"who": ["bo"], "took": [False]})
    lab.import_logs(rows, game="g", player="who", offer="deal", picked="took", replace=True)
    assert len(numbers(lab, "age")) == 3
    add("who,score\nbo,2\n", replace=True)
    assert [row["variable"] for row in lab.sql("FROM imported_variables")] == ["score"]
    assert len(lab.sql("FROM decisions")) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,age\nann,1\nann,2\n", "line 3: the person 'ann' has an earlier row"),
        ("who,age\nann,1\n,2\n", "line 3: no who"),
        ("who,age\nann,1\nbo,2\nTotal,3\n", "line 4: 'Total' seems to be a footer"),
        ("who,age\nann,1\nbo,2\nMean:,1.5\n", "line 4: 'Mean:' seems to be a footer"),
        ("```\nwho,age\nann,1\nbo,2\n```\n", "line 5: '```' seems to be a footer"),
        ("who\nann\n", "no column but"),
        ("who,age\n", "no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(lab, add, text, cause):
    with pytest.raises(PlaytellError, match=cause):
        add(text)
    assert not len(lab.sql("FROM imported_variables"))


def test_a_whole_footer_is_set_aside_and_no_person_with_it(lab, add):
    people = ["Ann", "Sum", "Bob", "Max"]
    footer = ["Total (n=4)", "Avg", "Median", "SD", "Min", "Max.", "N"]
    add("who,age\n" + "".join(f"{name},3\n" for name in people + footer), skip_bad=True)
    assert {row["player_id"] for row in lab.sql("FROM person_variables")} == set(people)


def test_a_word_among_numbers_is_missing_and_the_person_is_kept(add, writer, capsys):
    rows = "".join(f"p{n},{n},1\n" for n in range(20))
    add(f"who,age,score\n{rows}bo,prefer not to say,2\n")
    assert "missing for 1 person with text there: 'prefer not to say'" in capsys.readouterr().err
    table = VariableTable(writer.workspace, "g")
    assert table.get("age").numbers == {f"p{n}": n for n in range(20)}
    assert table.get("score").numbers["bo"] == 2


def test_a_value_is_one_group_however_it_is_spelled(add, writer):
    add("who,arm,paid\nann,0,Yes\nbo,1,no\n")
    assert "replaces" not in add("who,arm,paid\nann,0.0,yes\ncy,0.0,YES\n")
    table = VariableTable(writer.workspace, "g")
    assert table.get("arm").texts == {"ann": "0", "bo": "1", "cy": "0"}
    assert len(set(table.get("paid").texts.values())) == 2


@pytest.mark.parametrize("others", ["player NOT IN (1, 2)", "player <> '1' AND '2' <> player"])
def test_a_stored_condition_goes_on_holding_after_someone_is_forgotten(lab, add, writer, others):
    add("who,ok,group\n1,1,a\n2,1,a\n3,0,a\n4,1,b\n5,1,a\n")
    stored = select_people(writer.workspace, "g", f"ok = 1 AND group = 'a' AND {others}")
    assert stored.left_out.keys() == set("1234")
    assert "'1'" not in stored.condition
    lab.forget("1")
    assert select_people(writer.workspace, "g", stored.condition).left_out.keys() == set("234")


def test_an_option_for_logs_is_refused(add):
    with pytest.raises(PlaytellError, match="--session does not go with --people"):
        add(SURVEY, session="group")


def test_forgetting_someone_who_is_only_in_the_table_leaves_no_trace(lab, add, writer):
    rows = "".join(f"p{n},{'ab'[n % 2]},{n}\n" for n in range(8))
    add(f"who,arm,score\nzelda,a,5\n{rows}")
    lab.compare(game="g", by="arm", outcome="score")
    lab.compare(game="g", by="arm", outcome="score", where="player <> 'zelda'")
    lab.forget("zelda")
    assert traces_of(writer.workspace, ["zelda"]) == []
    assert "1 of forgotten players" in add("who,score\nzelda,1\np1,1\n")
    assert len(numbers(lab, "score")) == 8


def test_a_condition_leaves_out_those_who_fail_it_or_lack_a_value(lab, add, writer):
    log_of(lab, "ann", "cy")
    add(SURVEY)
    selection = select_people(
        writer.workspace, "g", 'Age < 40 AND "Left handed" = 1 AND decisions > 0'
    )
    assert selection.left_out.keys() == {"bo", "cy", "zelda"}
    assert selection.left_out["cy"] != selection.left_out["zelda"]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("height > 1", "no variable 'height'"),
        ("age", "true or false"),
        ("age > 99", "None of the 3"),
        ("age >", "Cannot use"),
        ("left_handed = 'Yes'", "yes and no are 1 and 0"),
        ('group = "a"', "Text goes in single quotes"),
    ],
)
def test_a_bad_condition_is_refused(add, writer, condition, cause):
    add(SURVEY)
    with pytest.raises(PlaytellError, match=cause):
        select_people(writer.workspace, "g", condition)


def test_retention_counts_calendar_days_and_only_players_who_were_observed(lab, writer):
    visits = {
        "stays": ["01 23:00", "03 00:30"],
        "skips": ["01 10:00", "04 10:00"],
        "late": ["03 10:00", "05 10:00"],  # their day 2 is the log's last, which may be incomplete
    }
    rows = [
        {"who": who, "at": f"2026-03-{at}", "level": "a", "won": 1}
        for who, own in visits.items()
        for at in own
    ]
    lab.import_logs(
        pa.Table.from_pylist(rows), game="g", player="who", time="at", level="level", won="won"
    )
    table = VariableTable(writer.workspace, "g")
    assert table.get("retained_2d").numbers == {"stays": 1, "skips": 0}
    assert table.get("retained_2_3d").numbers == {"stays": 1, "skips": 1}
    with pytest.raises(PlaytellError, match="logs end before"):
        table.get("retained_7d")


def test_an_assigned_player_who_never_plays_is_lost_and_a_wrong_clock_moves_nobody(lab, writer):
    visits = [(f"stays{n}", day) for n in range(30) for day in (1, 3, 4)]
    visits += [("new", 4), ("wrong clock", 400)]
    rows = [{"who": who, "at": 1.7e9 + day * 86_400, "level": "a", "won": 1} for who, day in visits]
    lab.import_logs(
        pa.Table.from_pylist(rows), game="g", player="who", time="at", level="level", won="won"
    )
    assigned = {"stays0": 1, "quits at once": 1, "new": 4}
    times = [datetime.fromtimestamp(1.7e9 + day * 86_400, UTC) for day in assigned.values()]
    columns = {"player_id": list(assigned), "given_at": times, "experiment": "e", "arm": "a"}
    writer.land_tables(recommendations=table_of("recommendations", game="g", **columns))
    table = VariableTable(writer.workspace, "g")
    table.from_assignment = True
    numbers = table.get("retained_2d").numbers
    assert [numbers.get(player) for player in assigned] == [1, 0, None]
