"""The service is killed, and its disk fills, while clients go on sending."""

import itertools
import random
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import httpx2
import pytest

import playtell
from tests.adaptation.service.client import TOKEN, RunningService
from tests.support import BIN, needs

pytestmark = pytest.mark.drill
KILLS, CLIENTS = 50, 3


class ResendingClient(threading.Thread):
    """Sends each batch until it is acknowledged, and now and then again after that. Each event has its own player."""

    def __init__(self, player, address):
        super().__init__(daemon=True)
        self.player, self.address, self.acknowledged, self.is_done = player, address, [], False

    def send(self, http, events):
        while True:
            try:
                answer = http.post(f"{self.address}/v1/games/saga/events", json={"events": events})
                return answer.raise_for_status()
            except httpx2.TransportError:
                time.sleep(0.05)

    def run(self):
        rng, numbers = random.Random(self.player), itertools.count()
        with httpx2.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False) as http:
            while not self.is_done:
                ids = [f"{self.player}-{next(numbers)}" for _ in range(rng.randint(1, 5))]
                events = [
                    {"id": one, "player": one, "level": "L1", "won": rng.random() < 0.5}
                    for one in ids
                ]
                for _ in range(rng.choice([1, 1, 2])):
                    self.send(http, events)
                self.acknowledged += ids
                time.sleep(0.01)


def test_every_acknowledged_event_is_stored_once_whenever_the_service_is_killed(writer):
    path, rng = writer.workspace.path, random.Random(0)
    service = RunningService(path)
    port = service.address.rpartition(":")[2]
    clients = [ResendingClient(f"client{number}", service.address) for number in range(CLIENTS)]
    for client in clients:
        client.start()
    try:
        for kill in range(KILLS):
            # One in five lives long enough to be killed while it moves the last one's events.
            time.sleep(rng.uniform(0.1, 0.6 if kill % 5 else 5))
            service.kill()
            service = RunningService(path, port=port)
        for client in clients:
            assert client.is_alive()
            client.is_done = True
            client.join()
    finally:
        service.kill()
    rows = playtell.open(path).sql(
        "SELECT player_id FROM attempts JOIN sessions USING (session_id)"
    )
    acknowledged = [one for client in clients for one in client.acknowledged]
    assert len(acknowledged) > 1000
    assert Counter(row["player_id"] for row in rows) == Counter(acknowledged)


def test_a_full_disk_acknowledges_nothing_and_the_service_recovers(tmp_path):
    isolated = [needs("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    mount = f"mount -t tmpfs -o size=100m tmpfs {tmp_path}"
    if subprocess.run([*isolated, mount]).returncode:
        pytest.skip("this user may not mount a small disk")
    script = f"{BIN}/python -m tests.drills.serving_on_a_full_disk {tmp_path}"
    done = subprocess.run([*isolated, f"{mount}; {script}"], cwd=Path(__file__).parents[2])
    assert done.returncode == 0
