"""How often five seeds a level admit a trait, over 40 study seeds, and the verdicts at 100."""

import tempfile
from pathlib import Path

from benchmarks.output import show
from flows.experiments.players import simulate
from flows.games import open_lab
from sim.admission import admit
from sim.lab import Job

with tempfile.TemporaryDirectory() as folder, open_lab(Job(workspace=Path(folder))) as lab:
    rows = lab.workspace.rows
    for policy in lab.game.policies:
        for per_level in (5, 100):
            sql = """SELECT ? AS policy, ? AS seeds, trait, verdict, rho, rival_rho,
                     effective_levels, flagged FROM admission WHERE run_id = ? ORDER BY position"""
            show(rows(sql, [policy, per_level, admit(lab, per_level, policy)]))
        run = simulate(lab, 1000, policy=policy, traits=dict.fromkeys(lab.game.trait_names, 0.5))
        sql = """SELECT ? AS mid_bot, avg(value / duration_s * 60) AS hits_a_minute,
                 stddev(value / duration_s * 60) AS sd, avg((outcome <> 'LOSS')::INT) AS survived
                 FROM run_sessions JOIN sessions USING (session_id) JOIN measures USING (session_id)
                 WHERE run_id = ? AND measure = 'hits'"""
        show(rows(sql, [policy, run]))
    runs = []
    for lab.seed in range(40):
        runs.append(admit(lab, 5))
    sql = """SELECT trait, avg((verdict = 'admitted')::INT) AS admitted FROM (
                 SELECT trait, verdict FROM admission WHERE run_id IN $1 UNION ALL
                 SELECT 'all four', max(verdict) FROM admission WHERE run_id IN $1 GROUP BY run_id
             ) GROUP BY trait ORDER BY trait"""
    show(rows(sql, [runs]))
