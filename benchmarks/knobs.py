"""Adaptation in games that have only a difficulty, and what a game server waits for the next one."""

import subprocess
import sys
import tempfile
from pathlib import Path

import playtell

ROOT = Path(__file__).parents[1]
PLUG_INS = ROOT / "tests" / "plug_ins"
GAMES = [ROOT / "examples" / "dungeon.py", PLUG_INS / "quiz.py", PLUG_INS / "duel.py"]
SERVER = """
import sys, time, timeit
import playtell

project, history = playtell.open(sys.argv[1]), [(0.4 + n / 100, 5.0) for n in range(20)]
ask = lambda: project.next_difficulty(sys.argv[2], "someone", history)
first, warm = timeit.timeit(ask, number=1), timeit.timeit(ask, number=1000) / 1000
print(f"First call {first:.1f} s, later ones {1000 * warm:.2f} ms. Ray is loaded: {'ray' in sys.modules}.")
"""

with tempfile.TemporaryDirectory() as scratch:
    project = playtell.open(scratch)
    for game in GAMES:
        print(f"## {game.stem}", flush=True)
        print(
            project.adapt(game=game), project.adapt(game=game, replay=True, players=100), sep="\n"
        )
    print(project.sql(
        """SELECT game, arm, avg(in_band::INT) AS in_band FROM arm_sessions JOIN runs USING (run_id)
           WHERE experiment = 'adaptation' GROUP BY ALL ORDER BY game, in_band"""))  # fmt: skip
    print(project.sql(
        """SELECT game, kind, round, avg(lead) AS lead, mean_bound(lead, -1) AS lo, mean_bound(lead, 1) AS hi
           FROM (SELECT game, kind, round, sum(in_band::INT * if(arm = 'inferred', 1, -1)) AS lead
                 FROM run_sessions JOIN outcomes USING (session_id) JOIN run_players USING (run_id, player_id)
                 WHERE split = 'rivals' AND round > 4 GROUP BY game, kind, round, player_id)
           GROUP BY ALL ORDER BY ALL"""))  # fmt: skip
    subprocess.run([sys.executable, "-c", SERVER, scratch, GAMES[0]], check=True)
