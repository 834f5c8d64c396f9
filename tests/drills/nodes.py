"""Gives orders to the cluster in `cluster.py`."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path


class Nodes:
    def __init__(self, process):
        self._process = process
        (self.address,) = self.tell("start")
        self.environment = {**os.environ, "RAY_ADDRESS": self.address}

    def tell(self, order):
        print(order, file=self._process.stdin, flush=True)
        return next(line for line in self._process.stdout if line.startswith("done")).split()[1:]

    def add(self, code=""):
        self.tell(f"add {code}")

    def actors_on_last(self):
        return int(self.tell("count")[0])


@contextlib.contextmanager
def cluster(folder, prefix=()):
    """Two nodes of one CPU each."""
    command = [*prefix, sys.executable, Path(__file__).with_name("cluster.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        yield Nodes(process)
