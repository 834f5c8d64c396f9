"""Reading traits from imported sessions, with a reader that was trained on the game's simulator."""

from collections.abc import Mapping, Sequence

from flows.experiments.admission import admitted_traits, standing_admission
from flows.experiments.recovery import fit_and_read
from flows.experiments.scoring import score, trained_set_up
from flows.experiments.tendencies import logged_game
from flows.experiments.training import NAME as POSTERIOR
from flows.experiments.training import trained_posterior
from flows.lab import Lab
from infra.errors import PlaytellError
from infra.progress import note
from readers.evidence import choices_only, load_evidence
from sim.subjects import Unplayable
from warehouse.game import IMPORTED, Trait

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


def _training_sessions(lab: Lab) -> list[str]:
    """Without the simulator's file, whatever the last recovery run trained on."""
    stored = (
        []
        if lab.can_play
        else lab.writer.workspace.rows(
            """SELECT session_id FROM run_sessions JOIN latest_runs USING (run_id)
           WHERE experiment = 'recovery' AND split = 'train' AND game = ? AND game_version = ? ORDER BY 1""",
            [lab.game.name, lab.game.version],
        )
    )
    return [row["session_id"] for row in stored] or lab.play_random("train", lab.sizes.train)


def read_logs(lab: Lab, readers: Sequence[str], ids: Sequence[str] | None = None) -> str:
    """A log has decisions and none of the simulator's measures, so the readers see decisions alone."""
    if not (ids := ids or imported_sessions(lab)):
        raise PlaytellError(
            f"No logs of {lab.game.name} have been imported. See `playtell import --help`."
        )
    seen = choices_only(lab.game)
    if (
        not seen.features
        or not (load_evidence(lab.writer.workspace, seen, ids).features >= 0).any()
    ):
        known = ", ".join(seen.feature_names[:6]) or "none"
        raise NoSharedChoices(
            f"The logs of {lab.game.name} share no kind and option with its simulator's: {known}."
        )
    traits = admitted_traits(lab, standing_admission(lab))
    if "rule" in readers and not all(trait.signature for trait in seen.traits):
        note("rule cannot read the logs, which lack the signature measures.")
        readers = [name for name in readers if name != "rule"]
    with lab.run("log-reading", readers=list(readers), sessions=len(ids)) as run:
        run.use(ids, SPLIT)
        if POSTERIOR in readers:
            trained_posterior(lab, any_stored=True, seen=seen).score(run, SPLIT, ids, traits)
        if baselines := [name for name in readers if name != POSTERIOR]:
            for name, estimates in fit_and_read(lab, seen, baselines, _training_sessions(lab), ids):
                score(
                    lab,
                    run,
                    trained_set_up(lab, name, lab.sizes.train),
                    SPLIT,
                    ids,
                    estimates,
                    traits,
                )
    return run.id


class NoSharedChoices(PlaytellError):
    pass


def read_any_logs(lab: Lab, readers: Sequence[str], ids: Sequence[str] | None = None) -> str | None:
    """As an extra to other work: logs that are absent or do not fit are no error."""
    try:
        return (
            read_logs(lab, readers, ids)
            if ids or (ids is None and imported_sessions(lab))
            else None
        )
    except NoSharedChoices as error:
        note(str(error))
        return None


def read_for_profiles(lab: Lab) -> None:
    """Bring the imported players' profiles up to date, with the best reader that can be had."""
    stored = "FROM reader_models WHERE game = ? AND game_version = ? LIMIT 1"
    trained = lab.can_play or lab.writer.workspace.rows(stored, [lab.game.name, lab.game.version])
    reader = POSTERIOR if trained else "featreg"
    try:
        read_any_logs(lab, [reader], imported_sessions(lab, unread_by=reader))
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
