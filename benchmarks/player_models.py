"""The claims about models of the player, tried on planted people. Give the names of parts to run only those."""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.output import show
from flows.experiments.logs import check_player_models
from flows.games import open_lab
from infra.actors.pool import actor_pool
from sim.lab import Job
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import PLUG_INS, REVERSAL, REVERSAL_COLUMNS
from tests.support import in_process
from warehouse.storage.landing import Writer

TRAITS = ["beta", "eta_p", "eta_n"]


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Writer(Path(folder) / "workspace").workspace
        yield Path(folder), workspace, in_process(workspace)


def imported(folder, run, players, rng, **how):
    planted.write_log(folder / "log.csv", PlugIn(REVERSAL), players, rng, **how)
    run("import", folder / "log.csv", "--game", "reversal", *REVERSAL_COLUMNS.split())


def coverage():
    for file, count in ((REVERSAL, 2000), (PLUG_INS / "bandit6.py", 1000)):
        with scratch() as (_, workspace, run):
            run("read", "--game", file, "--test", count)
            show(
                workspace.rows(
                    "SELECT game, trait, n, rho, coverage FROM recoverability ORDER BY position"
                )
            )


def pooling():
    rng = np.random.default_rng(0)
    players = planted.drawn(PlugIn(REVERSAL).game, 200, rng, 0.6, 0.3)
    truth = planted.truth(players, TRAITS)
    with scratch() as (folder, workspace, run):
        imported(folder, run, players, rng)
        for reader, flags in (("likelihood", []), ("likelihood-pooled", ["--pool"])):
            run("read", "--game", planted.one_model(folder), "--logs", "--preset", "quick", *flags)
            value, lo, hi = (
                planted.profiles(workspace, reader, TRAITS, c) for c in ("estimate", "lo", "hi")
            )
            print(
                reader,
                "MAE",
                np.abs(value - truth).mean(axis=0).round(3),
                "coverage",
                ((lo <= truth) & (truth <= hi)).mean(axis=0),
            )
        show(workspace.rows("SELECT * EXCLUDE (run_id, game, reader_id) FROM population"))
        print(
            "planted means", truth.mean(axis=0).round(3), "and spreads", truth.std(axis=0).round(3)
        )


def state():
    rng, file = np.random.default_rng(0), PLUG_INS / "blackjack.py"
    players = planted.drawn(PlugIn(file).game, 300, rng)
    tilt = planted.truth(players, ["tilt"])[:, 0]
    for days, most in ((1, None), (4, 20)):
        with scratch() as (folder, workspace, run):
            planted.write_log(folder / "log.csv", PlugIn(file), players, rng, days=days, most=most)
            columns = "--player who --session day --options hit,stick --chosen chosen --state total --state lost"
            run("import", folder / "log.csv", "--game", "blackjack", *columns.split())
            run("read", "--reader", "posterior", "--game", file, "--logs")
            pivot = workspace.arrow("""
                SELECT avg((chosen = 'hit')::INT) FILTER (lost = 1)
                       - avg((chosen = 'hit')::INT) FILTER (lost = 0) AS gap
                FROM decisions JOIN blackjack_log_state USING (session_id, seq) JOIN sessions USING (session_id)
                GROUP BY player_id ORDER BY player_id""")["gap"].to_numpy()
            read = planted.profiles(workspace, "posterior", ["tilt"])[:, 0]
            r = [stats.pearsonr(tilt, one).statistic for one in (read, pivot)]
            print(f"{days} sessions each: posterior r = {r[0]:.3f}, pivot table r = {r[1]:.3f}")


def rivals():
    for policy in PlugIn(REVERSAL).game.policies:
        rng = np.random.default_rng(0)
        with scratch() as (folder, workspace, run):
            imported(folder, run, planted.keen(150, rng), rng, policy=policy)
            run("read", "--game", REVERSAL, "--logs", "--preset", "quick")
            show(workspace.rows(
                """SELECT ? AS planted, policy, log_loss, log_loss_lo, players_best, count_if(flagged) AS flags
                   FROM model_comparison LEFT JOIN model_checks USING (policy) GROUP BY ALL ORDER BY log_loss""",
                [policy],
            ))  # fmt: skip


def clickers():
    rng = np.random.default_rng(0)
    players = [player | {"beta": 0.0} for player in planted.keen(300, rng)] + planted.keen(300, rng)
    with scratch() as (folder, workspace, run):
        imported(folder, run, players, rng)
        run("read", "--game", planted.one_model(folder), "--logs", "--preset", "quick")
        show(
            workspace.rows(
                "SELECT player_id < '0300' AS random, avg(flagged::INT) AS flagged FROM player_fit GROUP BY 1"
            )
        )


def nulls():
    """Half the studies draw people from the priors, and half from a narrow population that is not normal."""

    game, flags = PlugIn(REVERSAL).game, []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        with scratch() as (folder, workspace, run):
            imported(
                folder,
                run,
                planted.keen(80, rng) if seed % 2 else planted.drawn(game, 80, rng),
                rng,
            )
            with open_lab(
                Job(workspace=workspace.path, game=str(planted.one_model(folder)), seed=seed)
            ) as lab:
                check_player_models(lab)
            flags.append(workspace.arrow("SELECT flagged FROM model_checks")["flagged"].to_numpy())
    print(
        f"a flag in {np.any(flags, axis=1).sum()} of {len(flags)} studies, on {np.mean(flags):.2%} of checks"
    )


def confusion():
    with scratch() as (_, workspace, run):
        run("read", "--game", PLUG_INS / "product.py", "--test", 300)
        show(
            workspace.rows(
                "SELECT trait, verdict, rho, confused_with FROM recoverability ORDER BY position"
            )
        )


def projection():
    """Read short records, and then records of the length that was projected for each weak trait."""
    rng, weak = np.random.default_rng(0), []
    sql = "SELECT trait, decisions, verdict, rho, decisions_needed FROM recoverability ORDER BY position"

    def read(length):
        with scratch() as (folder, workspace, run):
            imported(folder, run, planted.keen(5, rng), rng, most=length)
            run("read", "--game", planted.one_model(folder), "--logs", "--preset", "full")
            show(rows := workspace.rows(sql))
            return rows

    weak = [row["decisions_needed"] for row in read(15) if row["decisions_needed"]]
    for length in sorted(set(weak)):
        read(length)


PARTS = (pooling, state, rivals, clickers, confusion, projection, nulls, coverage)

if __name__ == "__main__":
    with actor_pool():
        for part in PARTS:
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                print(f"## {part.__name__}", flush=True)
                part()
                sys.stdout.flush()
