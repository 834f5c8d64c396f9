"""The panels in which to look up a player and set them beside another.

This makes their data, and `page/static/players.js` shows it. There may be thousands of players,
so each is stored as a JSON array, in the order of the fields of the classes here.
"""

import base64
import gzip
import json
import re
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from infra.errors import PlaytellError
from warehouse.games.description import DEFAULT_KIND
from warehouse.query.catalog import literal
from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Query, Section
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import decimals_for
from warehouse.report.wording.phrases import reader_name

# These limits keep the file to a few megabytes.
_MOST_PEOPLE = 20_000
_MOST_BOTS = 1000
_MOST_FILMS = 8
_MOST_RATES = 160_000  # over all players
_LEAST_RATES_EACH = 4
_TAIL_OFF_AXIS = (
    0.005  # a trait's axis leaves out this share at each end, so outliers do not crush it
)
_TAIL_OF_FIRST_PAIR = 0.1  # the two who are shown first lie this far from each end of a trait
_KINDS = {
    "person": {"singular": "a person", "plural": "people"},
    "model": {"singular": "a language model", "plural": "the model's players"},
    "program": {"singular": "a program", "plural": "programs"},
    "bot": {"singular": "a bot", "plural": "bots"},
}
_PLAYING = ["import", "model-play", "audit-play", "recovery", "live"]


class _TraitEntry(NamedTuple):
    estimate: float | None
    lo: float | None
    hi: float | None
    truth: float | None
    caution: int  # its place in the list of cautions
    above_lo: int | None  # in percent
    above_hi: int | None


class _RateEntry(NamedTuple):
    option: int  # its place in the list of options
    taken: int
    offered: int
    lo: int | None  # in percent
    hi: int | None


class _PlayerEntry(NamedTuple):
    id: str
    kind: int  # its place in the list of kinds
    sessions: int
    traits: list[_TraitEntry | None]
    totals: list[int]
    rates: list[_RateEntry]


def _included(results: GameResults) -> str:
    """A common table expression for the players in the file: those asked for, and then the busiest."""
    is_named = any_of("player_id", results.players)
    return f"""included AS MATERIALIZED (
            SELECT player_id, who, sessions, count(*) OVER () AS total FROM _listed_players
            WHERE {results.in_game} AND (is_listed OR {is_named})
            QUALIFY row_number() OVER (PARTITION BY who = 'bot' ORDER BY {is_named} DESC, sessions DESC, player_id)
                <= if(who = 'bot', {_MOST_BOTS}, {_MOST_PEOPLE}))"""


def _profiles(results: GameResults) -> Query:
    """A profile may come from any run whose readings stand, or from live play."""
    reading = results.workspace.rows(
        f"SELECT DISTINCT experiment FROM runs SEMI JOIN current_runs USING (run_id) WHERE {results.in_game}"
    )
    return results.query(
        f"""
        WITH {_included(results)},
        truths AS (
            SELECT player_id, trait, min(value) AS truth FROM truth JOIN sessions USING (session_id)
            SEMI JOIN included USING (player_id) WHERE {results.in_game}
            GROUP BY ALL HAVING min(value) = max(value))
        FROM _profile_standings SEMI JOIN included USING (player_id) LEFT JOIN truths USING (player_id, trait)
        WHERE {results.in_game} ORDER BY player_id, trait""",
        experiments=["live", *(row["experiment"] for row in reading)],
    )


def _rates(results: GameResults, most: int) -> Query:
    """Each player's most unusual rates."""
    return results.query(
        f"""
        WITH {_included(results)}
        SELECT player_id, who, kind, option, taken, offered, lo, hi, usual
        FROM tendencies JOIN included USING (player_id) JOIN _usual_rates USING (game, who, kind, option)
        WHERE {results.in_game}
        QUALIFY row_number() OVER (
            PARTITION BY player_id ORDER BY greatest(lo - usual, usual - hi) DESC, kind, option
        ) <= {most}
        ORDER BY player_id, greatest(lo - usual, usual - hi) DESC, kind, option""",
        experiments=_PLAYING,
    )


def _totals(results: GameResults, measures: Sequence[str]) -> dict[str, list[int]]:
    """Each player's totals of some measures, in alphabetical order of the measures."""
    if not measures:
        return {}
    rows = results.workspace.rows(f"""
        WITH {_included(results)}
        SELECT player_id, list(total ORDER BY measure) AS totals FROM (
            SELECT player_id, measure, sum(value)::BIGINT AS total
            FROM measures JOIN sessions USING (session_id) SEMI JOIN included USING (player_id)
            WHERE {any_of("measure", measures)} AND outcome <> 'ABANDONED' GROUP BY ALL
        ) GROUP BY player_id""")
    return {row["player_id"]: row["totals"] for row in rows}


class _Films(NamedTuple):
    packed: dict[str, str]  # for each player: JSON, gzipped, in base 64
    script: str


def _films(results: GameResults, players: Sequence[str]) -> _Films:
    """A replay of the latest session of each of the first few players."""
    packed, script = {}, ""
    if results.extras.film is None:
        return _Films({}, "")
    latest = results.workspace.rows(f"""
        SELECT player_id,
               arg_max(session_id, (started_at IS NOT NULL, started_at, level = 'standard', session_id)) AS id
        FROM sessions WHERE {results.in_game} AND game_version = {literal(results.extras.version)}
        AND {any_of("player_id", players[:_MOST_FILMS])} GROUP BY player_id""")
    for row in latest:
        try:
            film = results.extras.film(results.workspace, row["id"])
        except PlaytellError:  # some sessions cannot be played again, such as a hider's
            continue
        frames = json.dumps(film.frames, separators=(",", ":")).encode()
        packed[row["player_id"]] = base64.b64encode(gzip.compress(frames, 6, mtime=0)).decode()
        script = film.script
    return _Films(packed, script)


def _contrasting_players(results: GameResults, who: str, profiles: Rows, rates: Rows) -> Rows:
    """Two players who differ in the first trait, or failing that in the most unusual rate."""
    first_trait = next(iter(results.description.trait_names), None)
    read = [
        row
        for row in profiles
        if row["who"] == who and row["trait"] == first_trait and row["estimate"] is not None
    ]
    if read:
        read.sort(key=lambda row: row["estimate"])
        tail = int(len(read) * _TAIL_OF_FIRST_PAIR)
        return [read[-1 - tail], read[tail]]
    if not rates:
        return []
    high = max(rates, key=lambda row: row["lo"] - row["usual"])
    alike = [r for r in rates if r["kind"] == high["kind"] and r["option"] == high["option"]]
    return [high, min(alike, key=lambda row: row["hi"])]


def _first_pair(results: GameResults, included: Rows, profiles: Rows, rates: Rows) -> list[str]:
    """The two whom the panels open with. Those who were asked for come first."""
    known = {row["player_id"] for row in included}
    others = _contrasting_players(results, included[0]["who"], profiles, rates) + included[:2]
    candidates = [one for one in results.players if one in known]
    candidates += [row["player_id"] for row in others]
    return list(dict.fromkeys(candidates))[:2]


def _axis_span(rows: Rows) -> list[float]:
    ends = (row[name] for row in rows for name in ("estimate", "lo", "hi", "truth"))
    values = sorted(value for value in ends if value is not None)
    if not values:
        return [0, 1]
    tail = int(len(values) * _TAIL_OFF_AXIS)
    return [values[tail], values[-1 - tail]]


def _decimals_of_trait(rows: Rows) -> int:
    """Enough to tell typical players apart and to show a typical interval, whatever the outliers."""
    read = [row for row in rows if row["estimate"] is not None]
    differences = []
    if len(read) > 1:
        lower, _, upper = statistics.quantiles(row["estimate"] for row in read)
        differences.append(upper - lower)
    widths = [row["hi"] - row["lo"] for row in read if row["lo"] is not None]
    if widths:
        differences.append(statistics.median(widths))
    return decimals_for(*differences)


def _percent(share: float | None) -> int | None:
    return None if share is None else round(100 * share)


def _option_label(row: Row) -> str:
    option = f"“{row['option']}”"
    return option if row["kind"] == DEFAULT_KIND else f"{row['kind']}: {option}"


def _places(values: Sequence[Any]) -> dict[Any, int]:
    """Numbers the distinct values, so that each player's entry need not spell them out."""
    return {value: place for place, value in enumerate(dict.fromkeys(values))}


class _PanelData:
    """Packs the rows of the queries for `players.js`."""

    def __init__(self, results: GameResults, included: Rows, profiles: Rows, rates: Rows) -> None:
        self._included, self._rates = included, rates
        self._profiles_of = grouped(profiles, "player_id")
        self._rates_of = grouped(rates, "player_id")
        by_trait = grouped(profiles, "trait")
        in_order = dict.fromkeys([*results.description.trait_names, *by_trait])
        self._by_trait = {name: by_trait[name] for name in in_order if name in by_trait}
        self._decimals = {name: _decimals_of_trait(rows) for name, rows in by_trait.items()}
        self._kinds = _places([row["who"] for row in included])
        self._options = _places([_option_label(row) for row in rates])
        self._cautions = _places([row["caution"] for row in profiles])
        self._evidence = {trait.name: trait.evidence for trait in results.description.traits}
        self._measures = sorted(set(re.findall(r"\{(\w+)", " ".join(self._evidence.values()))))
        self._totals = _totals(results, self._measures)

    def _trait_entry(self, row: Row) -> _TraitEntry:
        def rounded(column: str) -> float | None:
            return None if row[column] is None else round(row[column], self._decimals[row["trait"]])

        return _TraitEntry(
            estimate=rounded("estimate"),
            lo=rounded("lo"),
            hi=rounded("hi"),
            truth=rounded("truth"),
            caution=self._cautions[row["caution"]],
            above_lo=_percent(row["above_lo"]),
            above_hi=_percent(row["above_hi"]),
        )

    def _rate_entry(self, row: Row) -> _RateEntry:
        return _RateEntry(
            option=self._options[_option_label(row)],
            taken=row["taken"],
            offered=row["offered"],
            lo=_percent(row["lo"]),
            hi=_percent(row["hi"]),
        )

    def _player_entry(self, row: Row) -> _PlayerEntry:
        player = row["player_id"]
        read = {one["trait"]: self._trait_entry(one) for one in self._profiles_of.get(player, ())}
        return _PlayerEntry(
            id=player,
            kind=self._kinds[row["who"]],
            sessions=row["sessions"],
            traits=[read.get(trait) for trait in self._by_trait] if read else [],
            totals=self._totals.get(player, []),
            rates=[self._rate_entry(one) for one in self._rates_of.get(player, ())],
        )

    def _kind_entry(self, who: str) -> dict[str, Any]:
        """What one kind of player is called, and what is usual for them."""
        crowds = []
        for rows in self._by_trait.values():
            peer = next((row for row in rows if row["who"] == who), None)
            crowds.append(peer and [peer["crowd_lo"], peer["crowd_hi"]])
        rates = {
            self._options[_option_label(row)]: round(row["usual"], 4)
            for row in self._rates
            if row["who"] == who
        }
        return {**_KINDS[who], "crowds": crowds, "rates": rates}

    def as_json(self) -> dict[str, Any]:
        traits = [
            {
                "name": name,
                "span": _axis_span(rows),
                "decimals": self._decimals[name],
                "evidence": self._evidence.get(name, ""),
            }
            for name, rows in self._by_trait.items()
        ]
        return {
            "traits": traits,
            "options": list(self._options),
            "cautions": list(self._cautions),
            "totals": self._measures,
            "kinds": [self._kind_entry(who) for who in self._kinds],
            "players": [self._player_entry(row) for row in self._included],
        }


def _how_to_read(included: Rows, profiles: Rows, rates: Rows) -> list[str]:
    if len(included) > 1:
        opening = f"Look up any of {len(included):,} players by id, and set two side by side."
    else:
        opening = "There is one player."
    left_out = included[0]["total"] - len(included)
    if left_out:
        opening += f" To include one of the other {left_out:,}, use `playtell report --player ID`."
    sentences = [opening, "The same id gives the player's profile in `playtell profile ID`."]
    if profiles:
        readers = " or ".join(sorted({reader_name(row["reader_id"]) for row in profiles}))
        traits = (
            f"For a trait, the dot is the estimate by {readers}, the line is its 90% credible "
            "interval, and the grey block holds the middle 80% of players."
        )
        if any(row["truth"] is not None for row in profiles):
            traits += " The upright orange mark is a bot's true value."
        sentences.append(traits)
    if rates:
        sentences.append(
            "For an option, the dot is the player's raw rate, the line is its 90% confidence "
            "interval, and the upright line is the rate for all players of their kind."
        )
    return [sentences[0], " ".join(sentences[1:])]


def players_section(results: GameResults) -> Section:
    section = Section("What is each player like?")
    if results.pinned:
        return section
    included = results.workspace.rows(
        f"WITH {_included(results)} FROM included ORDER BY who = 'bot', who <> 'person', player_id"
    )
    if not included:
        return section
    most_rates = max(_MOST_RATES // len(included), _LEAST_RATES_EACH)
    profiles, rates = _profiles(results), _rates(results, most_rates)
    pair = _first_pair(results, included, profiles.rows, rates.rows)
    films = _films(results, list(dict.fromkeys([*pair, *results.players])))
    data = _PanelData(results, included, profiles.rows, rates.rows).as_json()
    data |= {"pair": pair, "mostRates": most_rates, "films": films.packed}
    section.panels = {"script": films.script, "data": data}
    section.findings += _how_to_read(included, profiles.rows, rates.rows)
    section.add_figure(
        "The players' traits",
        "This query gives the traits in the panels.",
        profiles,
        is_detail=True,
    )
    section.add_figure(
        "The players' choices", "This query gives the rates in the panels.", rates, is_detail=True
    )
    return section
