"""One service, over HTTP, with a game of attempts, a game of decisions and a knob."""

import json
from collections import Counter
from pathlib import Path

import httpx2
import numpy as np
import pyarrow as pa
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy import stats

import playtell
from adaptation.service.experiments import LiveExperiment
from adaptation.service.forms import MAX_EVENTS
from adaptation.service.guard import MAX_BODY_BYTES
from infra.errors import PlaytellError
from tests import planted_attempts
from tests.adaptation.service.client import RunningService, attempts_of
from tests.support import assert_refused, copied, traces_of, wait_until
from tests.support import playtell as run
from warehouse import Workspace

pytestmark = [pytest.mark.drill, pytest.mark.xdist_group("service")]

EXAMPLES = Path(__file__).parents[3] / "examples"
QUIZ = Path(__file__).parents[2] / "plug_ins/quiz.py"
LEVELS = [f"L{number}" for number in range(20)]
CHOICES = {"player": "player", "order": "trial", "chosen": "choice", "result": "outcome"}
FOR_A_FIT = {"seconds": 900, "every_s": 1}  # Its process gives way to any other test.
SETTINGS = """
[games.trial.experiment]
name = "adapting"
arms.fixed = {adapt = false}
arms.adapted = {share = 3}
"""


@pytest.fixture(scope="module")
def lab(blank_workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "playtell.toml").write_text(SETTINGS)
    lab = playtell.open(copied(blank_workspace, folder / "workspace").path)
    log = planted_attempts.shuffled(np.random.default_rng(0), players=200, levels=20, each=30)
    lab.import_logs(log.table(), game="saga", **planted_attempts.COLUMNS)
    lab.read(game="saga")
    lab.import_logs(EXAMPLES / "choices.csv", game="reversal", options="0,1,2", **CHOICES)
    lab.read(game=EXAMPLES / "reversal.py", logs=True, preset="quick")
    return lab


@pytest.fixture(scope="module")
def service(lab):
    files = ["--game", EXAMPLES / "reversal.py", "--game", QUIZ]
    with RunningService(lab.path, *files, cwd=lab.path.parent) as running:
        yield running


def stored(lab, player, table="attempts"):
    query = f"FROM {table} JOIN sessions USING (session_id) WHERE player_id = '{player}'"
    return list(lab.sql(query))


@pytest.mark.parametrize("header", [None, "Bearer wrong-token", "Bearer ", "Basic YTpi"])
def test_no_route_gives_or_changes_anything_without_the_token(service, lab, header):
    stranger = httpx2.Client(
        base_url=service.address,
        trust_env=False,
        headers={"Authorization": header.strip()} if header else {},
    )
    paths = stranger.get("/openapi.json").json()["paths"]
    assert len(paths) == 5
    body = {"events": attempts_of("intruder", [1])}
    for path, methods in paths.items():
        for method in methods:
            answer = stranger.request(method, path.format(game="saga", player="p0"), json=body)
            assert answer.status_code == (200 if path == "/healthz" else 401)
    assert len(stored(lab, "p0")) == 30
    assert not stored(lab, "intruder")


def test_an_event_shows_in_the_next_answer_and_counts_once(service, lab):
    before = service.traits("ann")["skill"]
    events = attempts_of("ann", [1] * 10)
    assert service.record(events + events[:2]) == {"stored": 10, "repeated": 2, "forgotten": 0}
    after = service.traits("ann")["skill"]
    assert after["lo"] > before["estimate"]
    assert service.record(events)["repeated"] == 10
    assert len(stored(lab, "ann")) == 10
    for _ in range(3):  # while the service takes up the batch that the query made
        assert service.traits("ann")["skill"] == pytest.approx(after)
        lab.compact()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"won": "maybe"}, "won"),
        ({"won": 3}, "count of wins"),
        ({"level": None}, "give level and won"),
        ({"player": "x" * 201}, "200 characters"),
        ({"player": "a\u0000b"}, "control character"),
        ({"time": "yesterday"}, "time"),
        ({"lvl": "L1"}, "lvl"),
        ({"level": None, "won": None, "offered": ["a"], "chosen": "b"}, "not offered"),
    ],
)
def test_a_bad_event_rejects_its_request_whole_and_is_named(service, lab, change, cause):
    events = attempts_of("careless", [1, 0, 1])
    events[1] |= change
    answer = service.post(service.path("events"), json={"events": events})
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("events[1]")
    assert cause in answer.json()["detail"]
    assert service.traits("careless") == service.traits("nobody")


def test_input_past_a_limit_is_refused(service):
    events, large = service.path("events"), b" " * (MAX_BODY_BYTES + 1)
    many = {"events": attempts_of("many", [1] * (MAX_EVENTS + 1))}
    assert service.post(events, content=large).status_code == 413
    assert service.post(events, content=iter([large[:10], large])).status_code == 413
    assert service.post(events, json=many).status_code == 422
    assert service.post(events, content=b"{not json").status_code == 422
    assert service.get(service.path("players/" + "x" * 201)).status_code == 422
    assert service.get(service.path("players/ann", "unheard-of")).status_code == 404
    assert service.delete(service.path("players/nobody")).status_code == 404
    assert service.post(service.path("players/ann/next"), json={}).status_code == 422


def test_skill_is_what_importing_and_reading_the_same_events_gives(service, lab, tmp_path):
    wins = np.random.default_rng(1).random(12) < 0.6
    other = playtell.open(copied(Workspace(lab.path), tmp_path / "other").path)
    events = [*attempts_of("p7", wins), *attempts_of("newcomer", wins)]
    events = [one | {"session": f"s{n // 5}", "time": 1.8e9 + n} for n, one in enumerate(events)]
    service.record(events)
    served = {player: service.traits(player)["skill"] for player in ("p7", "newcomer")}
    recommended = service.next("p7", levels=LEVELS)

    columns = {name: name for name in ("player", "level", "won", "session", "time")}
    other.import_logs(pa.Table.from_pylist(events), game="saga", **columns)
    assert recommended["level"] == other.next_level("saga", "p7", LEVELS)
    assert recommended["win_chance"] == pytest.approx(
        other.win_chance("saga", "p7", recommended["level"])
    )
    for player, skill in served.items():
        other.profile(player, game="saga")
        query = f"SELECT estimate, lo, hi FROM current_profiles WHERE player_id = '{player}'"
        assert list(other.sql(query)) == [pytest.approx(skill, abs=1e-6)]


def test_traits_are_what_importing_and_reading_the_same_decisions_gives(service, lab):
    rng = np.random.default_rng(2)
    events = [
        {
            "id": f"choice-{number}",
            "player": "chooser",
            "offered": [0, 1, 2],
            "chosen": int(rng.choice(3, p=[0.7, 0.2, 0.1])),
            "result": {"outcome": bool(rng.random() < 0.6)},
        }
        for number in range(60)
    ]
    service.record(events, "reversal")
    served = service.traits("chooser", "reversal")
    lab.profile("chooser", game=EXAMPLES / "reversal.py")
    rows = lab.sql("FROM current_profiles WHERE player_id = 'chooser'")
    assert served == {
        row["trait"]: pytest.approx(
            {name: row[name] for name in ("estimate", "lo", "hi")}, rel=1e-6
        )
        for row in rows
    }
    answer = service.get(service.path("players/chooser", "reversal")).json()
    assert {answer["policy"]} == {row["policy"] for row in rows}


def test_a_knob_follows_the_sessions_that_were_posted(service, lab):
    first = service.next("bo", "quiz")["difficulty"]
    sessions = [{"id": f"q{n}", "player": "bo", "difficulty": 0.5, "measure": 39} for n in range(3)]
    service.record(sessions, "quiz")
    then = service.next("bo", "quiz")["difficulty"]
    assert then > first
    assert then == pytest.approx(lab.next_difficulty(QUIZ, "bo"))


def test_late_events_count_in_their_place_before_and_after_they_are_moved(service, lab):
    def post(player, wins, first, **fields):
        events = attempts_of(player, wins, first)
        service.record([one | {"time": 1.7e9 + first + n} | fields for n, one in enumerate(events)])

    def session(number, measure, name=None):
        fields = {
            "session": name or f"s{number}",
            "difficulty": 0.5,
            "measure": measure,
            "time": 1.7e9 + number,
        }
        service.record([{"id": f"late{number}", "player": "late"} | fields], "quiz")

    def answers():
        return [
            service.traits("late")["skill"],
            service.next("late", levels=["L1"]),
            service.next("late", "quiz"),
        ]

    def wait_for_the_move():
        """The service prunes the log once it has loaded what a query has moved."""
        wait_until(
            lambda: lab.sql("FROM games") and "log_entries 0.0" in service.get("/metrics").text
        )

    post("late", [1] * 8, 0, session="a")
    post("late", [1] * 8, 100, session="b")
    session(10, 39)
    wait_for_the_move()
    post("late", [0] * 8, 50, session="a")
    session(1, 2)
    session(11, 30, name="s10")
    before = answers()
    wait_for_the_move()
    assert answers() == [pytest.approx(one) for one in before]


def test_a_decision_that_the_player_cannot_weigh_is_refused(service):
    event = {"id": "odd", "player": "odd", "offered": ["x", "y"], "chosen": "x"}
    answer = service.post(service.path("events", "reversal"), json={"events": [event]})
    assert (answer.status_code, answer.json()["detail"][:9]) == (422, "events[0]")


def test_after_a_delete_the_others_are_read_under_a_population_throughout(service, lab):
    def is_refitted():
        for trait, now in service.traits("p01", "reversal").items():
            width = before[trait]["hi"] - before[trait]["lo"]
            assert now == pytest.approx(before[trait], abs=0.15 * width)
        return lab.sql("FROM population WHERE game = 'reversal'")

    before = service.traits("p01", "reversal")
    assert service.delete(service.path("players/p02", "reversal")).status_code == 204
    wait_until(is_refitted, **FOR_A_FIT)


def test_a_plug_in_that_was_never_read_gets_its_population_from_the_service(workspace):
    lab = playtell.open(workspace.path)
    lab.import_logs(EXAMPLES / "choices.csv", game="reversal", options="0,1,2", **CHOICES)
    query = "SELECT trait, estimate FROM current_profiles WHERE player_id = 'p01'"
    with RunningService(lab.path, "--game", EXAMPLES / "reversal.py", game="reversal") as service:
        under_priors = service.traits("nobody")
        wait_until(lambda: lab.sql("FROM model_comparison"), **FOR_A_FIT)

        def serves_what_was_read():
            served = {trait: one["estimate"] for trait, one in service.traits("p01").items()}
            return served == pytest.approx(
                {row["trait"]: row["estimate"] for row in lab.sql(query)}
            )

        wait_until(serves_what_was_read, **FOR_A_FIT)
        assert service.traits("nobody") != under_priors


def test_posted_events_are_not_replaced_by_a_file(service, lab):
    service.record(attempts_of("only-posted", [1]), "posted")
    with pytest.raises(PlaytellError, match="posted to the service"):
        lab.import_logs(
            EXAMPLES / "attempts.csv", game="posted", replace=True, **planted_attempts.COLUMNS
        )


def test_a_new_fit_is_taken_up_without_a_restart(service, lab):
    before = service.next("nobody", levels=["wall"])["win_chance"]
    losses = [{"user": f"p{n}", "stage": "wall", "cleared": n % 10 == 0} for n in range(100, 200)]
    lab.import_logs(pa.Table.from_pylist(losses), game="saga", **planted_attempts.COLUMNS)
    lab.read(game="saga")
    wait_until(lambda: service.next("nobody", levels=["wall"])["win_chance"] < before - 0.2)


def test_each_recommendation_is_stored_with_its_arm(service, lab):
    answers = {f"u{n}": service.next(f"u{n}", "trial", levels=LEVELS[::-1]) for n in range(40)}
    assert {one["level"] for one in answers.values() if one["arm"] == "fixed"} == {"L19"}
    query = "FROM recommendations WHERE game = 'trial'"
    rows = wait_until(lambda: len(found := lab.sql(query)) == 40 and found)
    assert {row["player_id"]: (row["arm"], row["level"]) for row in rows} == {
        player: (one["arm"], one["level"]) for player, one in answers.items()
    }


def test_arms_have_their_shares_and_differ_between_experiments():
    arms = {"a": {"share": 1}, "b": {"share": 3}}
    first, second = (LiveExperiment(name=name, arms=arms) for name in ("one", "two"))
    pairs = Counter((first.arm_of("g", f"{n}"), second.arm_of("g", f"{n}")) for n in range(8000))
    assert (
        stats.chisquare([pairs[key] for key in sorted(pairs)], [500, 1500, 1500, 4500]).pvalue
        > 0.001
    )


def test_after_delete_the_name_is_in_no_byte_and_stays_out(service, lab):
    name, workspace = "zelda-of-hyrule", Workspace(lab.path)
    service.record(attempts_of(name, [1] * 5))
    assert len(stored(lab, name)) == 5
    service.record(attempts_of(name, [1] * 300, first=5))
    service.next(name, levels=LEVELS)
    assert traces_of(workspace, [name])
    assert service.delete(service.path(f"players/{name}")).status_code == 204
    assert service.traits(name) == service.traits("nobody")
    service.next(name, levels=LEVELS)
    assert service.record(attempts_of(name, [1], first=999))["forgotten"] == 1
    assert name not in service.get("/metrics").text
    assert not stored(lab, name)
    assert traces_of(workspace, [name]) == []


def test_the_description_and_the_metrics_are_in_their_formats(service):
    description = service.get("/openapi.json").json()
    for reference in json.dumps(description).split('"#/components/schemas/')[1:]:
        assert reference.partition('"')[0] in description["components"]["schemas"]
    families = {
        one.name: one for one in text_string_to_metric_families(service.get("/metrics").text)
    }
    assert families["playtell_upkeep_failures"].samples[0].value == 0
    assert families["playtell_request_seconds"].type == "histogram"


def test_a_second_service_for_one_workspace_is_refused(service, lab):
    assert_refused(run("api", "--port", 0, "--workspace", lab.path), "Another")
