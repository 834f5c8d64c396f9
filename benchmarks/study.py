"""The default study from nothing, compilation included, and the commands that must feel instant."""

import tempfile

from benchmarks.processes import playtell

with tempfile.TemporaryDirectory() as folder:
    settings = {"PLAYTELL_WORKSPACE": f"{folder}/workspace", "XDG_CACHE_HOME": f"{folder}/cache"}
    study = playtell("study", **settings)
    print(f"study  {study.seconds:6.1f} s, {study.peak_mb:,.0f} MB at the peak")
    print(f"--help {playtell('--help').seconds:6.1f} s")
    print(f"sql    {playtell('sql', 'SELECT count(*) FROM sessions', **settings).seconds:6.1f} s")
