"""Every table says whose its rows are, and erasure follows from that."""

import pytest

import playtell
from infra.errors import PlaytellError
from tests.support import in_process, traces_of
from warehouse.games.description import IMPORTED
from warehouse.report import writing
from warehouse.schema import TABLES
from warehouse.schema.links import NOBODY
from warehouse.storage.batches import rows_of
from warehouse.storage.runs import recorded_run, stored_game

MAPPING = {"player": "p", "options": "a,b", "chosen": "c"}
# Their run_id says only who wrote them, and they outlive that run.
OUTLIVE_THEIR_RUN = {"import_rows"}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_declares_whose_its_rows_are(name):
    table = TABLES[name]
    columns, kinds = {c.name for c in table.columns}, {link.to for link in table.belongs}
    assert table.belongs, "give it `belongs`, from warehouse.schema.links"
    assert table.belongs == (NOBODY,) or NOBODY not in table.belongs
    assert "session" in kinds or "session_id" not in columns
    assert "player" in kinds or "player_id" not in columns
    assert kinds & {"run", "pooled run"} or "run_id" not in columns or name in OUTLIVE_THEIR_RUN
    for link in table.belongs:
        assert link.to != "player" or link.game or columns & {"game", "run_id"}


@pytest.fixture
def lab(writer, tmp_path):
    lab = playtell.open(writer.workspace.path)
    names = ["zelda", "link", "Zoë", "Smith, J.", "007"]
    (log := tmp_path / "log.csv").write_text("\n".join(["p,c", *(f'"{n}",a' for n in names)]))
    lab.import_logs(log, game="g", **MAPPING)
    return lab


def players(lab):
    return {row["player_id"] for row in lab.sql("FROM sessions")}


def test_a_pooled_run_goes_with_anyone_it_used_whatever_its_name(lab, writer):
    game, runs = stored_game(writer.workspace, "g", IMPORTED), {}
    sessions = {row["player_id"]: row["session_id"] for row in lab.sql("FROM sessions")}
    for used in (("zelda", "link"), ("link", "007"), ()):
        with recorded_run(writer, "not yet invented", game, 0, {"n": len(runs)}) as run:
            run.use([sessions[name] for name in used], IMPORTED)
            run.add("population_draws", trait="bold", mean=[0.5])
        runs[used] = run.id
    lab.forget("zelda")
    assert [row["run_id"] for row in lab.sql("FROM population_draws")] == [runs["link", "007"]]


def test_a_file_of_names_is_forgotten_in_one_rewrite(lab, writer, tmp_path):
    listed = '\ufeffzelda \r\n\r\nZoe\u0308\r\n"Smith, J."\r\nzelda\r\n'
    (file := tmp_path / "names.csv").write_bytes(listed.encode())
    said = in_process(writer.workspace)("forget", "007", "--file", file)
    assert "Forgot 4 players: 4 sessions" in said
    assert players(lab) == {"link"}
    assert [path.name for path in (lab.path / "generations").iterdir()] == ["2"]


def test_an_unknown_name_fails_after_the_others_have_gone(lab):
    with pytest.raises(PlaytellError, match=r"Unknown player 'lnik'.*forgotten: 1"):
        lab.forget(["zelda", "lnik"])
    assert traces_of(lab, ["zelda"]) == []
    assert len(players(lab)) == 4


def test_a_name_of_two_games_stops_it_before_anyone_goes(lab):
    lab.import_logs(
        rows_of("sessions", [{"player_id": "link", "level": "a"}]),
        game="h",
        player="player_id",
        options="a,b",
        chosen="level",
    )
    with pytest.raises(PlaytellError, match="'link' in several games"):
        lab.forget(["zelda", "link"])
    assert len(players(lab)) == 5
    lab.forget("link", game="g")
    with pytest.raises(PlaytellError, match="'link' in several games"):
        lab.forget("link")


def test_a_report_that_is_being_written_does_not_bring_them_back(lab, monkeypatch):
    render, waiting = writing.render_page, ["zelda"]

    def forget_meanwhile(parts):
        if waiting:
            assert "zelda" in render(parts)
            lab.forget(waiting.pop())
        return render(parts)

    monkeypatch.setattr(writing, "render_page", forget_meanwhile)
    assert "link" in lab.report().read_text()
    assert traces_of(lab, ["zelda"]) == []


def test_a_cell_of_a_rejected_row_is_no_player_and_a_misparted_line_goes_with_its_own(
    lab, tmp_path
):
    (log := tmp_path / "bad.csv").write_text("p,c,rt\n,a,350\nzelda;a;200\nann,a,1\nbo,b,2\ncy,b,2")
    lab.import_logs(log, game="g", skip_bad=True, **MAPPING)
    with pytest.raises(PlaytellError, match="Unknown player '350'"):
        lab.forget("350")
    lab.forget("zelda")
    assert traces_of(lab, ["zelda"]) == []
    assert ",350," in next((lab.path / "rejects").iterdir()).read_text()


def test_a_filter_that_names_someone_is_not_stored(lab, tmp_path):
    (log := tmp_path / "more.csv").write_text("p,c\nzelda,b\nganon,b")
    lab.import_logs(log, game="g", where="p <> 'zelda'", **MAPPING)
    lab.forget("zelda")
    assert traces_of(lab, ["zelda"]) == []
