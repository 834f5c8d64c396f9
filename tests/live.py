"""The live game on a real port, and a player without a browser."""

import contextlib
import json
from urllib.parse import urlsplit

import httpx2
from websockets.sync.client import connect

from adaptation.shooter.live.hosting import HostingOptions, hosting
from sim.lab import Job


@contextlib.contextmanager
def live_game(path, **hosting_options):
    addresses = []
    with hosting(
        Job(workspace=path, preset="quick"),
        HostingOptions(**{"seconds": 3} | hosting_options),
        addresses.append,
    ):
        yield addresses[0].partition("?")[0].rstrip("/")


def port_of(url):
    return urlsplit(url).port


class Visitor:
    def __init__(self, url, cookies=None, scripted=True):
        self.url, self.query = url, f"?scripted={scripted}"
        self.http = httpx2.Client(base_url=url, cookies=cookies, trust_env=False, timeout=60)
        self.code = self.state()["code"]

    def state(self):
        return self.http.get("/api/state").json()

    def socket(self, **options):
        cookie = "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())
        address = f"{self.url.replace('http', 'ws')}/api/play{self.query}"
        return connect(
            address, additional_headers={"Cookie": cookie}, proxy=None, max_queue=None, **options
        )

    def play(self, **controls):
        with self.socket() as socket:
            socket.send(json.dumps(controls))
            return [json.loads(message) for message in socket][-1]["state"]

    def consent(self):
        shown = self.state()["consentDigest"]
        return self.http.post(f"/api/consent{self.query}&shown={shown}").json()

    def answer(self, value):
        items = self.state()["items"]
        given = {
            item["name"]: 1 + (value * (i + 1)) % len(item["choices"])
            for i, item in enumerate(items)
        }
        return self.http.post("/api/answers", json=given).json()
