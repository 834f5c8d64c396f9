"""A real `playtell api`, and a client of it."""

import contextlib
import os
import subprocess

import httpx2
import psutil

from tests.support import BIN

TOKEN = "a-token-for-tests"


class RunningService(httpx2.Client):
    """`game` is the one that its methods ask about."""

    def __init__(self, workspace, *arguments, game="saga", cwd=None, port=0):
        command = [BIN / "playtell", "api", "--port", port, "--workspace", workspace, *arguments]
        self.process = psutil.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=os.environ | {"PLAYTELL_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address, self.game = self.process.stdout.readline().strip(), game
        assert self.address.startswith("http://127.0.0.1:"), "the service did not start"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        super().__init__(base_url=self.address, headers=headers, trust_env=False, timeout=120)

    def kill(self):
        """Kill it, and any process of upkeep."""
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __exit__(self, *_):
        self.kill()
        self.close()

    def path(self, rest, game=None):
        return f"/v1/games/{game or self.game}/{rest}"

    def record(self, events, game=None):
        return answer_of(self.post(self.path("events", game), json={"events": events}))

    def traits(self, player, game=None):
        return answer_of(self.get(self.path(f"players/{player}", game)))["traits"]

    def next(self, player, game=None, **body):
        return answer_of(self.post(self.path(f"players/{player}/next", game), json=body))


def answer_of(response):
    assert response.status_code == 200, response.text
    return response.json()


def attempts_of(player, wins, first=0):
    """Events in which a player tries levels in turn."""
    return [
        {"id": f"{player}-{number}", "player": player, "level": f"L{number % 20}", "won": bool(won)}
        for number, won in enumerate(wins, first)
    ]
