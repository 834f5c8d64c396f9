"""The section in which to find a player, and set them beside another. `static/players.js` shows its data."""

import base64
import gzip
import json
import re
from collections.abc import Sequence
from typing import Any

from infra.errors import PlaytellError
from warehouse.games.description import DEFAULT_KIND
from warehouse.query.catalog import literal
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Section, Subject, any_of
from warehouse.report.wording import reader_name

_MOST_PEOPLE, _MOST_BOTS, _MOST_FILMS = 20_000, 1000, 8
_MOST_RATES = 160_000  # in all
_GROUPS = {
    "person": ("A person", "people"),
    "model": ("A language model", "the model's players"),
    "program": ("A program", "programs"),
    "bot": ("A bot", "bots"),
}
GROUP = """CASE WHEN source = 'simulated' THEN 'bot' WHEN source = 'scripted' THEN 'program'
           WHEN player_id IN (SELECT player_id FROM model_players) THEN 'model' ELSE 'person' END"""


def _everyone(subject: Subject) -> str:
    """Bots count if they were tested on or asked for, and only where no people were imported."""
    tested = f"""session_id IN (SELECT session_id FROM run_sessions
        WHERE {subject.of("recovery") or "false"} AND split = 'test')"""
    wanted = "source <> 'simulated'" + f" OR {tested}" * ("import" not in subject.runs)
    return f"""
        everyone AS MATERIALIZED (
            SELECT player_id, min({GROUP}) AS who, count(*) AS sessions
            FROM sessions WHERE {subject.own} AND outcome IS DISTINCT FROM 'ABANDONED' GROUP BY player_id
            HAVING bool_or({wanted} OR {any_of("player_id", subject.players)})),
        included AS MATERIALIZED (
            FROM everyone QUALIFY row_number() OVER (
                PARTITION BY who = 'bot' ORDER BY {any_of("player_id", subject.players)} DESC, sessions DESC, player_id
            ) <= if(who = 'bot', {_MOST_BOTS}, {_MOST_PEOPLE}))"""


def _profiles(subject: Subject) -> str:
    return f"""
        WITH {_everyone(subject).strip()}
        SELECT player_id, who, reader_id, trait, estimate, lo, hi, caution, truth, player_id IN (SELECT player_id
        FROM included) AS included
        FROM (FROM current_profiles WHERE {subject.own}) JOIN everyone USING (player_id)
        LEFT JOIN (SELECT player_id, trait, min(value) AS truth FROM truth JOIN sessions USING (session_id)
                   SEMI JOIN included USING (player_id) WHERE {subject.own}
                   GROUP BY ALL HAVING min(value) = max(value)) USING (player_id, trait)
        ORDER BY player_id"""


def _rates(subject: Subject, most: int) -> str:
    """Each player's most unusual rates. Of a yes and a no, one says it all."""
    return f"""
        WITH {_everyone(subject).strip()},
        rates AS (
            SELECT *, sum(taken) OVER same / sum(offered) OVER same AS usual
            FROM (FROM tendencies WHERE {subject.own}) JOIN everyone USING (player_id)
            WINDOW same AS (PARTITION BY who, kind, option)),
        telling AS (
            SELECT kind, option FROM rates GROUP BY kind, option
            QUALIFY count(*) OVER (PARTITION BY kind) <> 2 OR row_number() OVER (
                PARTITION BY kind ORDER BY option IN ('declined', 'hold', 'ignore', 'leave'), option) = 1)
        SELECT player_id, who, kind, option, taken, offered, lo, hi, usual
        FROM rates SEMI JOIN included USING (player_id) SEMI JOIN telling USING (kind, option)
        QUALIFY row_number() OVER (PARTITION BY player_id
        ORDER BY greatest(lo - usual, usual - hi) DESC, kind, option) <= {most}
        ORDER BY player_id, greatest(lo - usual, usual - hi) DESC, kind, option"""


def _short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def _percentiles(rows: Rows) -> list[float | None] | None:
    values = sorted(row["estimate"] for row in rows if row["estimate"] is not None)
    return (
        [_short(values[round(n * (len(values) - 1) / 100)]) for n in range(101)] if values else None
    )


def _span(rows: Rows) -> list[float]:
    """Room for all but the farthest hundredth."""
    values = sorted(
        row[end]
        for row in rows
        for end in ("estimate", "lo", "hi", "truth")
        if row[end] is not None
    )
    return [values[len(values) // 200], values[-1 - len(values) // 200]] if values else [0, 1]


def _evidence(subject: Subject) -> tuple[dict[str, str], list[str], dict[str, list[int]]]:
    """Each trait's wording, the measures that it names, and each player's totals of those."""
    traits = subject.described.traits
    if not (
        names := sorted(
            {name for trait in traits for name in re.findall(r"\{(\w+)", trait.evidence)}
        )
    ):
        return {}, [], {}
    rows = subject.workspace.rows(f"""
        WITH {_everyone(subject)} SELECT player_id, list(total ORDER BY measure) AS totals FROM (
            SELECT player_id, measure, sum(value)::BIGINT AS total FROM measures JOIN sessions USING (session_id)
            SEMI JOIN included USING (player_id) WHERE {any_of("measure", names)} AND outcome <> 'ABANDONED'
            GROUP BY ALL
        ) GROUP BY player_id""")
    return (
        {trait.name: trait.evidence for trait in traits},
        names,
        {row["player_id"]: row["totals"] for row in rows},
    )


def _films(subject: Subject, players: Sequence[str]) -> tuple[dict[str, str], str]:
    """The latest session of each, packed, and the script that draws them."""
    films, script = {}, ""
    latest = f"""SELECT player_id, arg_max(session_id, (started_at IS NOT NULL, started_at, level = 'standard',
        session_id)) AS id
                 FROM sessions WHERE {subject.own} AND game_version = {literal(subject.extras.version)}
                 AND {any_of("player_id", players[:_MOST_FILMS])} GROUP BY player_id"""
    for row in subject.workspace.rows(latest) if subject.extras.film else ():
        try:
            _, frames, script = subject.extras.film(subject.workspace, row["id"])  # type: ignore[misc]
        except PlaytellError:  # as for a bot that hides a trait
            continue
        films[row["player_id"]] = base64.b64encode(
            gzip.compress(json.dumps(frames, separators=(",", ":")).encode(), 6, mtime=0)
        ).decode()
    return films, script


def _pair(subject: Subject, included: Rows, read: Rows, rates: Rows) -> list[str]:
    """Those who were asked for, else two who differ: in the first trait, or in the most unusual rate."""
    first = [row for row in included if row["who"] == included[0]["who"]]
    ids = {row["player_id"] for row in first}
    own = [
        r
        for r in read
        if r["player_id"] in ids
        and r["trait"] == next(iter(subject.traits), None)
        and r["estimate"] is not None
    ]
    if own := sorted(own, key=lambda row: row["estimate"]):
        ends = [own[-1 - len(own) // 10], own[len(own) // 10]]
    else:
        far = max(rates, key=lambda row: row["lo"] - row["usual"], default=None)
        same = [
            row
            for row in rates
            if far and (row["kind"], row["option"]) == (far["kind"], far["option"])
        ]
        ends = [far, min(same, key=lambda row: row["hi"])] if far else []
    known = {row["player_id"] for row in included}
    chosen = [
        *(one for one in subject.players if one in known),
        *(row["player_id"] for row in (*ends, *included[:2])),
    ]
    return list(dict.fromkeys(chosen))[:2]


def section(subject: Subject) -> Section:
    part = Section("What is each player like?")
    listed = f"""WITH {_everyone(subject)} SELECT *, (SELECT count(*) FROM everyone) AS total FROM included
        ORDER BY who = 'bot', who <> 'person', player_id"""
    if subject.pinned or not (included := subject.workspace.rows(listed)):
        return part
    most = max(_MOST_RATES // len(included), 4)
    profiles, rates = subject.query(_profiles(subject)), subject.query(_rates(subject, most))
    by_trait, groups = grouped(profiles.rows, "trait"), list(grouped(included, "who"))
    traits = [name for name in dict.fromkeys([*subject.traits, *by_trait]) if name in by_trait]
    options = {
        key: n
        for n, key in enumerate(dict.fromkeys((row["kind"], row["option"]) for row in rates.rows))
    }
    read, took, (wording, totalled, totals) = (
        grouped(profiles.rows, "player_id"),
        grouped(rates.rows, "player_id"),
        _evidence(subject),
    )
    pair = _pair(subject, included, profiles.rows, rates.rows)
    films, script = _films(subject, list(dict.fromkeys([*pair, *subject.players])))

    cautions = list(dict.fromkeys(row["caution"] for row in profiles.rows))

    def packed(number: int, row: dict[str, Any]) -> list[Any]:
        player = row["player_id"]
        own = {
            r["trait"]: [_short(r[name]) for name in ("estimate", "lo", "hi", "truth")]
            + [cautions.index(r["caution"])]
            for r in read.get(player, ())
        }
        name = (
            f"Bot {number}"
            if row["who"] == "bot" and re.fullmatch("[0-9a-f]{20}", player)
            else None
        )
        choices = [
            [
                options[r["kind"], r["option"]],
                r["taken"],
                r["offered"],
                round(100 * r["lo"]),
                round(100 * r["hi"]),
            ]
            for r in took.get(player, ())
        ]
        return [
            player,
            name,
            groups.index(row["who"]),
            row["sessions"],
            [own.get(t) for t in traits if own],
            totals.get(player, []),
            choices,
        ]

    data = {
        "traits": [
            {"name": t, "span": _span(by_trait[t]), "evidence": wording.get(t, "")} for t in traits
        ],
        "options": [
            option if kind == DEFAULT_KIND else f"{kind}: {option}" for kind, option in options
        ],
        "groups": [
            dict(zip(("singular", "plural"), _GROUPS[who], strict=True))
            | {"size": sum(row["who"] == who for row in included)}
            | {
                "traits": [
                    _percentiles([row for row in by_trait[t] if row["who"] == who]) for t in traits
                ]
            }
            | {
                "rates": {
                    options[r["kind"], r["option"]]: round(r["usual"], 3)
                    for r in rates.rows
                    if r["who"] == who
                }
            }
            for who in groups
        ],
        "players": [packed(number, row) for number, row in enumerate(included, 1)],
    }
    part.players = {
        "script": script,
        "data": data
        | {
            "pair": pair,
            "cautions": cautions,
            "totals": totalled,
            "mostRates": most,
            "films": films,
            "hasFilms": bool(films),
        },
    }
    left = included[0]["total"] - len(included)
    readers = " or ".join(sorted({reader_name(row["reader_id"]) for row in profiles.rows}))
    part.findings += [
        (
            f"Look up any of {len(included):,} players, and set two side by side."
            if len(included) > 1
            else "There is one player."
        )
        + f" To include one of the other {left:,}, run `playtell report --player NAME`."
        * bool(left),
        "A dot is an estimate, and its line the 90% interval."
        + f" Traits are read by {readers}, and the grey block holds the middle 80% of players."
        * bool(traits)
        + " An upright orange mark is the truth."
        * any(row["truth"] is not None for row in profiles.rows),
    ]
    part.add("Their traits", "The query for the traits in the panels above.", profiles, detail=True)
    part.add("Their choices", "The query for the rates in the panels above.", rates, detail=True)
    return part
