"""Reading particular sessions and players, with whichever reader was chosen."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from flows.experiments.admission import admitted_traits, standing_admission
from flows.experiments.recovery import check_readers, fit_and_read
from flows.experiments.scoring import SetUp, score, trained_set_up
from flows.experiments.training import NAME, PosteriorReader, trained_posterior
from flows.lab import Lab
from infra.errors import PlaytellError
from readers.evidence import load_totals
from readers.posterior.beliefs import Beliefs
from readers.posterior.planning import best_next, seconds_needed
from readers.records import find_session
from warehouse import Workspace
from warehouse.runs import Run


class SessionReader(Protocol):
    @property
    def set_up(self) -> SetUp: ...

    def read_into(
        self, run: Run, split: str, ids: Sequence[str], traits: Sequence[str] | None = None
    ) -> np.ndarray:
        """Read the sessions as a split of the run. Returns the estimates."""


class _Baseline(NamedTuple):
    lab: Lab
    set_up: SetUp

    def read_into(
        self, run: Run, split: str, ids: Sequence[str], traits: Sequence[str] | None = None
    ) -> np.ndarray:
        lab = self.lab
        run.use(train := lab.play_random("train", lab.sizes.train), "train")
        run.use(ids, split)
        ((_, estimates),) = fit_and_read(lab, lab.game, [self.set_up.reader], train, ids)
        score(lab, run, self.set_up, split, ids, estimates, traits or lab.game.trait_names)
        return estimates.value


def session_reader(lab: Lab, name: str) -> SessionReader:
    if name == NAME:
        return trained_posterior(lab)
    check_readers([name], also=[NAME])
    return _Baseline(lab, trained_set_up(lab, name, lab.sizes.train))


def sessions_of(lab: Lab, player: str) -> list[str]:
    rows = Workspace(lab.job.workspace).rows(
        "SELECT session_id FROM sessions WHERE game = ? AND game_version = ? AND player_id = ? ORDER BY 1",
        [lab.game.name, lab.game.version, player],
    )
    if not rows:
        raise PlaytellError(
            f"The player {player!r} has no sessions of {lab.game.name}. "
            "List some with: playtell sql 'SELECT player_id FROM sessions LIMIT 5'"
        )
    return [row["session_id"] for row in rows]


def read_player(lab: Lab, player: str) -> PosteriorReader:
    """Read those of a player's sessions that the posterior reader has not, so that `profiles` is whole."""
    ids, reader = sessions_of(lab, player), trained_posterior(lab, any_stored=True)
    read = lab.writer.workspace.rows(
        """SELECT DISTINCT session_id FROM posteriors JOIN sessions USING (session_id)
           WHERE player_id = ? AND reader_id = ?""",
        [player, NAME],
    )
    if unread := sorted(set(ids) - {row["session_id"] for row in read}):
        with lab.run("profile", sessions=len(unread), model=reader.model_id) as run:
            admitted = None if lab.is_shooter else admitted_traits(lab, standing_admission(lab))
            reader.read_into(run, "profile", unread, admitted)
    return reader


def session_traits(lab: Lab, session: str) -> tuple[str, dict[str, float]]:
    """Who played a session, and what it alone shows. A trait that it does not show counts as middling."""
    session_id, game = find_session(Workspace(lab.job.workspace), session)
    if (game.name, game.version) != (lab.game.name, lab.game.version):
        raise PlaytellError(
            f"The session {session} is of {game.name} {game.version}, not this game."
        )
    means = trained_posterior(lab, any_stored=True).read([session_id]).beliefs.mean[0]
    (row,) = lab.writer.workspace.rows(
        "SELECT player_id FROM sessions WHERE session_id = ?", [session_id]
    )
    return row["player_id"], dict(zip(lab.game.trait_names, means.round(3).tolist(), strict=True))


def profile(lab: Lab, player: str, margin: float = 0.1) -> list[dict[str, Any]]:
    """One row for each trait: what is known, why, and what it would take to know it within `margin`."""
    reader, workspace, game = read_player(lab, player), lab.writer.workspace, lab.game
    found = workspace.rows(
        """SELECT trait, estimate, lo, hi, p.sessions, unfamiliar, alpha, beta
           FROM profiles AS p JOIN player_beliefs USING (game, player_id, reader_id, trait)
           WHERE game = ? AND player_id = ? AND reader_id = ?""",
        [game.name, player, NAME],
    )
    rows = sorted(found, key=lambda row: game.trait_names.index(row["trait"]))
    totals = load_totals(workspace, sessions_of(lab, player), pooled=True)[""]
    known = {row["trait"]: (row.pop("alpha"), row.pop("beta")) for row in rows}
    beliefs = Beliefs(
        *np.array([[known.get(trait, (1, 1)) for trait in game.trait_names]]).transpose(2, 0, 1)
    )
    yields = reader.stored.yields
    probes = {name: yields[name] for name in game.short_probes}
    next_level = best_next(probes, beliefs)[0] if probes else None
    needed = dict(
        zip(game.trait_names, seconds_needed(list(yields.values()), beliefs, margin), strict=True)
    )
    wording = {trait.name: trait.evidence for trait in game.traits}
    for row in rows:
        observed = row["estimate"] is not None
        row["evidence"] = wording[row["trait"]].format_map(totals) if observed else "not observed"
        row |= {"seconds_needed": needed[row["trait"]], "next_level": next_level}
    return rows
