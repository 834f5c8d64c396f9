"""Random logs, cut into files in the ways that exports are."""

import random
from datetime import datetime, timedelta

from infra.errors import PlaytellError

CLOCKS = {
    "times": {"time": "at"},
    "times that tie": {"time": "at"},
    "dates and trials": {"time": "at", "order": "trial"},
    "seconds": {"time": "at"},
    "trials": {"order": "trial"},
    "keys": {"order": "trial", "key": "trial"},
    "unmapped trials": {},
}
STORED = """SELECT player_id, name, seq, started_at, t_s, chosen, reward
            FROM decisions JOIN sessions USING (game, session_id) JOIN imported_sessions USING (session_id)
            JOIN {0}_log_results USING (session_id, seq) ORDER BY ALL"""


def random_log(rng, clock):
    rows, seconds, trials = [], 0, {}
    for _ in range(rng.randint(4, 40)):
        seconds += rng.choice([0, 7, 30_011] if clock == "times that tie" else [1, 7, 30_011])
        session = rng.choice("uv"), rng.choice("12")
        trials[session] = trials.get(session, 0) + 1
        moment = datetime(2026, 3, 1, 10, 0, 1) + timedelta(seconds=seconds)
        at = {"seconds": seconds / 1000, "dates and trials": moment.date()}.get(clock, moment)
        row = {
            "who": session[0],
            "run": session[1],
            "pick": rng.choice("ab"),
            "reward": rng.choice("01"),
        }
        if "time" in CLOCKS[clock]:
            row["at"] = at
        if "trial" in clock or clock == "keys":
            row["trial"] = trials[session]
        rows.append(row)
    return rows


def cut(rng, rows):
    """The files, and whether any row is in two of them."""
    count, way = rng.randint(2, 4), rng.choice(["by day", "by server", "overlapping", "growing"])
    ends = [0, *sorted(rng.sample(range(1, len(rows)), count - 1)), len(rows)]
    servers = [rng.randrange(count) for _ in rows]
    files = {
        "by day": lambda n: rows[ends[n] : ends[n + 1]],
        "by server": lambda n: [
            row for row, server in zip(rows, servers, strict=True) if server == n
        ],
        "overlapping": lambda n: rows[max(ends[n] - rng.randint(1, 6), 0) : ends[n + 1]],
        "growing": lambda n: rows[: ends[n + 1]],
    }[way]
    files = list(filter(None, map(files, range(count))))
    if rng.random() < 0.25:
        files.append(rng.choice(files))
    has_repeats = sum(map(len, files)) > len(rows)
    files = [file[::-1] if rng.random() < 0.3 else file for file in files]
    rng.shuffle(files)
    return files, has_repeats


def written(path, rows):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines))
    return path


def in_pieces(lab, folder, seed):
    """Imports a log whole and in pieces. Returns both results, the second as a message if it stopped."""
    rng = random.Random(seed)
    clock = list(CLOCKS)[seed % len(CLOCKS)]
    rows = random_log(rng, clock)
    files, has_repeats = cut(rng, rows)
    paths = [written(folder / f"{seed}-{n}.csv", file) for n, file in enumerate(files)]
    mapping = {
        "player": "who",
        "session": "run",
        "options": "a,b",
        "chosen": "pick",
        "result": "reward",
    }
    mapping |= CLOCKS[clock]
    lab.import_logs(written(folder / f"{seed}.csv", rows), game="whole", **mapping)
    whole = list(lab.sql(STORED.format("whole")))
    assert len(whole) == len(rows)
    # Half of the users answer the question before it is asked, where their answer leaves no doubt.
    if has_repeats and "tie" not in clock and rng.random() < 0.5:
        mapping["repeats"] = "same"
    together = rng.randint(1, len(paths))
    try:
        for command in [paths[:together], *paths[together:]]:
            lab.import_logs(command, game="pieces", **mapping)
    except PlaytellError as error:
        return whole, str(error)
    return whole, list(lab.sql(STORED.format("pieces")))
