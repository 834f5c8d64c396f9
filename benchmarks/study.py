"""The default study from nothing, with its caches, and beside a busy process. Also commands that must feel instant."""

import subprocess
import sys
import tempfile

from benchmarks.processes import playtell

with tempfile.TemporaryDirectory() as folder:

    def study(name):
        settings = {"PLAYTELL_WORKSPACE": f"{folder}/{name}", "XDG_CACHE_HOME": f"{folder}/cache"}
        cost = playtell("study", every_s=5, **settings)
        print(
            f"study, {name:14} {cost.seconds:6.1f} s, {cost.peak_mb:,.0f} MB at the peak",
            flush=True,
        )
        return cost.seconds, settings

    study("from nothing")
    alone, settings = study("compiled")
    print(f"--help {playtell('--help').seconds:6.1f} s")
    print(f"sql    {playtell('sql', 'SELECT count(*) FROM sessions', **settings).seconds:6.1f} s")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            print(f"{study('beside a hog')[0] / alone:.2f} times as long")
        finally:
            hog.kill()
