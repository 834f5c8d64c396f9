"""Reading traits from imported sessions, with a game's simulator or its model of the player."""

from collections.abc import Mapping, Sequence

from flows.experiments.recovery import built
from sim.stand_ins import stand_ins
from readers.choices.tendencies import logged_game
from adaptation.shooter.game import materials_for
from sim.lab import Lab
from infra.digests import digest
from infra.errors import PlaytellError
from infra.progress import note
from readers.interface import Cohort, Materials, Reader, ReaderOptions
from readers.likelihood.checks import check_models
from readers.likelihood.people import People
from readers.registry import Unsuited, default_reader
from readers.scoring import keep, keep_trials
from readers.situations.mismatches import Mismatch, mismatches
from sim.contract import CannotPlay, Unplayable
from warehouse.storage.batches import rows_of
from warehouse.games.description import IMPORTED, Trait

SPLIT = "imported"


def imported_sessions(lab: Lab, unread_by: str | None = None) -> list[str]:
    """In the order of the logs. A session that has grown since it was read counts as unread."""
    rows = lab.writer.workspace.rows(
        """WITH grown AS (
               SELECT session_id, max(finished_at) AS changed_at
               FROM (SELECT DISTINCT run_id, session_id FROM import_rows WHERE $3 IS NOT NULL)
               JOIN run_finishes USING (run_id) GROUP BY session_id),
           done AS (
               SELECT session_id FROM (
                   SELECT run_id, session_id FROM readings WHERE reader_id = $3
                   UNION SELECT run_id, session_id FROM posteriors WHERE reader_id = $3)
               JOIN runs USING (run_id) JOIN grown USING (session_id)
               WHERE game_version = $4 AND started_at > changed_at)
           SELECT session_id FROM sessions JOIN imported_sessions USING (session_id)
           ANTI JOIN done USING (session_id)
           WHERE game = $1 AND game_version = $2 ORDER BY position""",
        [lab.game.name, IMPORTED, unread_by, lab.game.version],
    )
    return [row["session_id"] for row in rows]


def people_in_logs(lab: Lab) -> Cohort:
    logs = logged_game(lab.writer.workspace, lab.game.name)
    rows = lab.writer.workspace.rows(
        """SELECT player_id, list(session_id ORDER BY started_at, position) AS sessions
           FROM sessions JOIN imported_sessions USING (session_id)
           WHERE game = ? AND game_version = ? GROUP BY 1 ORDER BY min(position)""",
        [logs.name, logs.version],
    )
    if not rows:
        raise PlaytellError(f"The logs of {logs.name} have no players left.")
    return Cohort(logs, [row["sessions"] for row in rows], [row["player_id"] for row in rows])


def _only(people: Cohort, session_ids: Sequence[str]) -> Cohort:
    """Those who played any of these sessions, with all of theirs."""
    wanted = set(session_ids)
    places = [place for place, own in enumerate(people.sessions) if not wanted.isdisjoint(own)]
    return Cohort(
        people.game, [people.sessions[i] for i in places], [people.players[i] for i in places]
    )


def _try_on_stand_ins(
    lab: Lab, materials: Materials, readers: Sequence[Reader], cohort: Cohort
) -> str:
    """`recoverability`, for these readers on records as long as the people's."""
    ids, logs = [reader.set_up.id for reader in readers], materials.logs
    settings = {
        "readers": ids,
        "preset": lab.job.preset,
        "like": digest(cohort.sessions, repr(logs)),
    }
    if done := lab.finished("log-recoverability", **settings):
        return done
    found = [(reader.set_up, reader.read(cohort)) for reader in readers]
    with lab.run("log-recoverability", **settings) as run:
        keep_trials(run, materials.workspace, SPLIT, cohort, found)
    return run.id


def read_logs(
    lab: Lab,
    names: Sequence[str],
    options: ReaderOptions | None = None,
    ids: Sequence[str] | None = None,
) -> str:
    """Read everyone in the game's logs, or those who played `ids`, and test the readers on players like them."""
    everyone = people_in_logs(lab)
    materials = materials_for(lab, options, logs=everyone.game)
    simulated: Cohort | None = None
    unshared: list[Mismatch] = []
    try:
        simulated = stand_ins(lab, materials.game, People(materials, everyone))
        sessions = simulated.session_ids, everyone.game, everyone.session_ids
        unshared = (
            [] if lab.game.meets_logs else mismatches(materials.workspace, lab.game, *sessions)
        )
    except CannotPlay as refusal:
        note(f"How well the traits come back was not tested. {refusal}")
    for mismatch in unshared:
        note(f"Warning: {mismatch.note}")
    readers, cohort = built(materials, names), _only(everyone, ids) if ids else everyone
    found = [(reader.set_up, reader.read(cohort)) for reader in readers]
    if simulated:
        _try_on_stand_ins(lab, materials, readers, simulated)
    read = [set_up.id for set_up, _ in found]
    with lab.run(
        "log-reading", readers=read, policy=materials.policy, sessions=len(cohort.session_ids)
    ) as run:
        run.use(cohort.session_ids, SPLIT)
        rows = [{"run_id": run.id, **mismatch._asdict()} for mismatch in unshared]
        run.add_table("log_mismatches", rows_of("log_mismatches", rows))
        for set_up, findings in found:
            keep(run, materials.game, set_up, SPLIT, cohort, findings)
    return run.id


def check_player_models(lab: Lab) -> str | None:
    """Compare the plug-in's models on the people in its logs, unless that was done on the same logs."""
    if not (lab.player_models and imported_sessions(lab)):
        return None
    people = people_in_logs(lab)
    materials = materials_for(lab, logs=people.game)
    settings = {"logs": digest(People(materials, people).lengths, repr(people.game))}
    if done := lab.finished("model-check", **settings):
        return done
    with lab.run("model-check", **settings) as run:
        check_models(run, materials, people, lab.player_models)
    return run.id


def read_any_logs(
    lab: Lab,
    names: Sequence[str],
    options: ReaderOptions | None = None,
    ids: Sequence[str] | None = None,
) -> str | None:
    """As an extra to other work: logs that are absent, or that no reader suits, are no error."""
    try:
        return (
            read_logs(lab, names, options, ids)
            if ids or (ids is None and imported_sessions(lab))
            else None
        )
    except Unsuited as error:
        note(str(error))
        return None


def read_for_profiles(lab: Lab) -> None:
    """Bring the imported players' profiles up to date, with the best reader that can be had."""
    stored = "FROM reader_models WHERE game = ? AND game_version = ? LIMIT 1"
    trained = lab.can_play or lab.writer.workspace.rows(stored, [lab.game.name, lab.game.version])
    reader = default_reader(lab.game) if trained or lab.game.player_traits else "featreg"
    try:
        read_any_logs(lab, [reader], ids=imported_sessions(lab, unread_by=reader))
        check_player_models(lab)
    except PlaytellError as error:
        note(f"No traits were read. {error}")


def with_described_traits(lab: Lab, described: Mapping[str, str]) -> Lab:
    """A lab for the game's logs. Traits are as described now, else as last time, else the simulator's."""
    game = logged_game(lab.writer.workspace, lab.game.name)
    if not all(isinstance(text, str) and text.strip() for text in described.values()):
        raise PlaytellError("Describe each trait in words, as in bold = 'raises with weak hands'.")
    traits = [Trait(name=name, about=text) for name, text in described.items()]
    traits = traits or [Trait(name=t.name, about=t.about) for t in game.traits or lab.game.traits]
    if not traits:
        raise PlaytellError(
            f"Say which traits to read in {game.name}: --describe 'NAME=what it means', "
            "or [games.NAME.traits] in playtell.toml."
        )
    return Lab(lab.job, Unplayable(game.model_copy(update={"traits": tuple(traits)})), lab.pool)
