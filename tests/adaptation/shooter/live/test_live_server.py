import contextlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
import pytest
from scipy import stats
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.layout import read_report
from tests.live import Visitor, live_game
from tests.support import assert_refused, in_process, playtell, traces_of


def everyone(visitors, action):
    with ThreadPoolExecutor(len(visitors)) as threads:
        return list(threads.map(action, visitors, range(len(visitors))))


@pytest.mark.drill
def test_the_study_is_blind_counterbalanced_survives_a_restart_and_can_forget(workspace):
    """The clients claim to be people, so that this throwaway workspace has results to check."""

    def fly(visitor, i):
        return visitor.play(toward=[100.0 * i, 700.0 - 100 * i], missile=i % 2 == 0)

    with live_game(workspace.path, consent="ok") as url:
        people = [Visitor(url, scripted=False) for _ in range(6)]
        assert people[0].http.post("/api/answers", json={"dodge": 3}).status_code == 409
        seen = [person.consent() for person in people] + everyone(people, fly)
        seen += [person.answer(i) for i, person in enumerate(people)]
    with live_game(workspace.path, consent="ok") as url:
        people = [Visitor(url, person.http.cookies, scripted=False) for person in people]
        seen += everyone(people, fly) + everyone(people, fly)
        assert not any(
            word in json.dumps(seen)
            for word in ("behaviour", "self-report", "estimate", "difficulty")
        )
        mine, other = (person.answer(1)["sessions"][0] for person in people[:2])
        assert [people[0].http.get(f"/api/sessions/{s}").status_code for s in (mine, other)] == [
            200,
            404,
        ]
        bot = people[0].http.get("/api/bots").json()[0]["session_id"]
        assert len(people[0].http.get(f"/api/sessions/{bot}").json()["decisions"]) > 50

        changes = workspace.arrow("FROM study_changes ORDER BY arm, player_id").to_pydict()
        assert (
            changes["first_arm"].count("behaviour")
            == changes["first_arm"].count("self-report")
            == 6
        )
        (row,) = workspace.rows("FROM study_results WHERE arm = 'difference'")
        paired = stats.ttest_rel(*np.reshape(changes["change"], (2, 6))).confidence_interval()
        assert (row["change_lo"], row["change_hi"]) == pytest.approx(paired, abs=1e-4)
        said = workspace.arrow("""SELECT self_report, estimate, profile['dodge'] AS used FROM self_reports
            JOIN live_levels USING (player_id) WHERE trait = 'dodge' AND slot = 'self-report'""").to_pydict()
        assert said["self_report"] == pytest.approx(said["used"], abs=1e-3)
        (row,) = workspace.rows("FROM self_report_agreement WHERE trait = 'dodge'")
        assert row["rho"] == pytest.approx(
            stats.spearmanr(said["self_report"], said["estimate"]).statistic
        )

        run, gone = in_process(workspace), people[0]
        run("report")
        assert "For 6 people" in read_report(workspace)[0]
        run("generate", "--player", gone.code, "--no-refine")
        run("compact")
        theirs = workspace.rows(
            """SELECT session_id AS word FROM sessions WHERE player_id = $1
               UNION SELECT level FROM live_levels WHERE player_id = $1
               UNION SELECT level FROM generated_levels WHERE player_id = $1""",
            [gone.code],
        )
        words = [gone.code, *(row["word"] for row in theirs)]
        assert len(words) == 7
        assert all(traces_of(workspace, [word]) for word in words[:2])
        run("forget", gone.code)
        assert traces_of(workspace, words) == []
        assert not (workspace.path / "report.html").exists()
        assert {row["people"] for row in workspace.rows("FROM study_results")} == {5}
        assert gone.state()["step"] == "deleted"


@pytest.mark.drill
def test_a_bad_connection_is_closed_and_no_other_is(workspace):
    attacks = [
        ["{oops"],
        ['{"dx": 9}'],
        ['{"dx": NaN}'],
        [b"\x00"],
        [" " * 1000],
        [" " * 100_000],
        ["{}"] * 3000,
    ]

    def misbehave(visitor, i):
        if i == len(attacks):
            return visitor.play()["outcome"]
        with visitor.socket() as connection, contextlib.suppress(ConnectionClosed):
            connection.recv(), connection.recv()
            for message in attacks[i]:
                connection.send(message)
            list(connection)
        return connection.close_code

    with live_game(workspace.path) as url:
        ends = everyone([Visitor(url) for _ in range(len(attacks) + 1)], misbehave)
    assert ends[:5] == [1008, 1008, 1008, 1008, 1009]
    assert ends[-1] == "TIMEOUT"
    outcomes = workspace.rows("SELECT outcome FROM sessions WHERE source = 'scripted' ORDER BY 1")
    assert [row["outcome"] for row in outcomes] == ["ABANDONED"] * len(attacks) + ["TIMEOUT"]


def test_host_origin_and_token_are_checked(workspace):
    with live_game(workspace.path) as url, httpx2.Client(base_url=url, trust_env=False) as http:
        assert http.get("/", headers={"Host": "elsewhere.example"}).status_code == 403
        assert (
            http.post("/api/leave", headers={"Origin": "http://elsewhere.example"}).status_code
            == 403
        )
        assert http.post("/api/answers", content="x" * 5000).status_code == 413
        with pytest.raises(InvalidStatus):
            Visitor(url).socket(origin="http://elsewhere.example")
    addresses = {"hosts": ["lab.example"], "token": "open-sesame"}
    with (
        live_game(workspace.path, **addresses) as url,
        httpx2.Client(base_url=url, trust_env=False) as http,
    ):
        assert [http.get(f"/api/state{query}").status_code for query in ("", "?token=guess")] == [
            401,
            401,
        ]
        assert http.get("/?token=open-sesame", follow_redirects=True).status_code == 200
        assert http.get("/api/state", headers={"Host": "lab.example"}).status_code == 200


def test_a_busy_port_is_reported_with_the_option_that_changes_it(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert_refused(
            playtell("play", "--port", busy.getsockname()[1], cwd=tmp_path), "in use", "--port"
        )
    assert list(tmp_path.iterdir()) == []
