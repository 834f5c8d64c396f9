"""Fitting the skill model to a game's attempts, keeping the fit, and reusing it until the logs outgrow it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from infra.progress import progress
from readers.inputs.cohorts import is_of_models, logged_game
from readers.skill import NAME, baselines
from readers.skill.attempts import AttemptLog, load_attempts, require_attempts
from readers.skill.experience import NO_TOPIC, Attempts
from readers.skill.fitting import SkillFit
from readers.skill.model import FIXED_EFFECTS, VARIANCES, LevelParameters, SkillPopulation
from readers.skill.tracking import track_all, with_jumps
from readers.variables.selection import selection_for
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.storage.batches import coded
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, recorded_run, standing_run

EXPERIMENT = "skill-fit"
_MODEL_VERSION = 1  # changes with the model, so that logs are fitted again
_SHARE_HELD_OUT = 0.2  # of the players, to compare the models on
# No more rows than about this are held out, or used to tune Elo or the rate of jumps. More would tell nothing new.
_ROWS_IN_A_SAMPLE = 200_000
_SELECTED = """(SELECT player_id, attempts.level, attempts FROM attempts JOIN sessions USING (session_id, game)
                WHERE game = $1 AND player_id NOT IN (SELECT unnest($2::TEXT[])))"""
_SIZE = f"SELECT count(DISTINCT player_id) AS players, sum(attempts)::BIGINT AS attempts FROM {_SELECTED}"
# A new level, or one that has since been played much more, calls for a new fit however little the log has grown.
_OUTGROWN_LEVEL = f"""
    SELECT level FROM (SELECT level, sum(attempts) AS now FROM {_SELECTED} GROUP BY 1)
    LEFT JOIN (FROM level_fits WHERE run_id = $3) USING (level) WHERE now > 2 * coalesce(attempts, 0) LIMIT 1"""


class SkillModel(NamedTuple):
    """A stored fit. The last of its `levels` stands for any that it has not met."""

    run_id: str | None  # None for the priors alone
    population: SkillPopulation
    levels: LevelParameters
    numbers: dict[str, int]  # of the levels
    topics: list[str | None]  # the usual one of each level
    has_sessions: bool

    def levels_named(self, names: Sequence[str]) -> LevelParameters:
        return self.levels.take(np.array([self.numbers.get(name, -1) for name in names], int))


def _first_players(attempts: Attempts, order: np.ndarray, most_players: int) -> np.ndarray:
    """Mark the rows of the first players in that order: at least one, and no more than make a sample."""
    sizes = np.bincount(attempts.player, minlength=len(order))[order]
    present = order[sizes > 0]
    within_sample = np.searchsorted(np.cumsum(sizes[sizes > 0]), _ROWS_IN_A_SAMPLE)
    is_taken = np.zeros(len(order), bool)
    is_taken[present[: max(min(within_sample, most_players), 1)]] = True
    return is_taken[attempts.player]


def _sample_of(attempts: Attempts, order: np.ndarray) -> Attempts:
    return attempts.take(_first_players(attempts, order, len(order)))


def _fit_and_test(run: Run, fit: SkillFit, log: AttemptLog, order: np.ndarray) -> None:
    """Fit without some players, store how each model predicts them, and only then include them."""
    is_held_out = _first_players(log.attempts, order, round(_SHARE_HELD_OUT * len(order)))
    seen, unseen = log.attempts.take(~is_held_out), log.attempts.take(is_held_out)
    fit.add(seen)
    fit.settle()
    sample = _sample_of(seen, order)
    population = with_jumps(fit.population, fit.levels, sample)
    run.add(
        "attempt_predictions",
        player_id=coded(unseen.player, log.players),
        attempts=unseen.tries,
        wins=unseen.wins,
        skill=track_all(unseen, population, fit.levels).chance,
        elo=baselines.elo_chances(seen, sample, unseen, len(log.levels)),
        win_rate=baselines.win_rates(seen, unseen, len(log.levels)),
    )
    fit.add(unseen)


def _usual_topics(log: AttemptLog) -> list[str | None]:
    topics: list[str | None] = [None] * len(log.levels)
    has_topic = log.attempts.topic != NO_TOPIC
    pairs = log.attempts.level[has_topic].astype(int) * len(log.topics)
    pairs, counts = np.unique(pairs + log.attempts.topic[has_topic], return_counts=True)
    for pair in pairs[np.argsort(counts, kind="stable")]:  # so that the commonest is written last
        level, topic = divmod(pair, len(log.topics))
        topics[level] = log.topics[topic]
    return topics


def _store(run: Run, fit: SkillFit, population: SkillPopulation, log: AttemptLog) -> None:
    attempts = np.bincount(log.attempts.level, log.attempts.tries, len(log.levels)).astype(int)
    run.add(
        "skill_fits",
        reader_id=NAME,
        players=[len(log.players)],
        attempts=[attempts.sum()],
        topic_slots=[population.topic_slots],
        jump_rate=[population.jump_rate],
        has_sessions=[len(log.session_ids) > len(log.players)],
        converged=[bool(fit.is_settled)],
    )
    run.add("skill_parameters", parameter=VARIANCES, variance=population.variances)
    run.add(
        "skill_parameters",
        parameter=FIXED_EFFECTS,
        effect=population.fixed_effects,
        effect_sd=fit.fixed_effect_errors,
        free_sd=fit.free_effect_errors,
    )
    run.add(
        "level_fits",
        level=log.levels,
        topic=_usual_topics(log),
        attempts=attempts,
        met_after=fit.position,
        **fit.levels._asdict(),
    )


def _fit(run: Run, log: AttemptLog, is_static: bool) -> None:
    run.use(log.session_ids, IMPORTED)
    # By a digest of the name, so that the same players are held out however the log is ordered or grows.
    order = np.argsort(np.array([derive_seed(EXPERIMENT, name) for name in log.players]))
    fit = SkillFit(len(log.levels), len(log.topics), is_static=is_static)
    if len(log.players) > 1:
        _fit_and_test(run, fit, log, order)
    else:
        fit.add(log.attempts)
    fit.settle()
    population = fit.population
    if not is_static:
        population = with_jumps(population, fit.levels, _sample_of(log.attempts, order))
    _store(run, fit, population, log)


def fit_skill(workspace: Workspace, name: str, where: str | None = None) -> str:
    """The id of the run whose fit stands for the game's attempts as they are now, which is made if need be."""
    require_attempts(workspace, name)
    game, selection = (
        logged_game(workspace, name),
        selection_for(workspace, name, EXPERIMENT, where),
    )
    settings = {"readers": [NAME], "model": _MODEL_VERSION, "left_out": selection.version}
    left_out = list(selection.left_out)
    (size,) = workspace.rows(_SIZE, [name, left_out])
    if not size["players"]:
        raise PlaytellError(f"Nobody who has attempts in {name} passes --where.")
    standing = standing_run(workspace, EXPERIMENT, game, settings, size)
    if standing and not workspace.rows(_OUTGROWN_LEVEL, [name, left_out, standing]):
        return standing
    with (
        recorded_run(Writer(workspace.path), EXPERIMENT, game, 0, settings | size) as run,
        progress(f"fitting the attempts of {name}", size["attempts"]) as advance,
    ):
        selection.record(run, name)
        _fit(run, load_attempts(workspace, name, without=left_out), is_of_models(workspace, name))
        advance(size["attempts"])
    return run.id


def latest_fit(workspace: Workspace, name: str) -> str | None:
    """The id of the game's last fit, even if the logs have outgrown it."""
    sql = "SELECT run_id FROM latest_runs WHERE experiment = ? AND game = ?"
    found = workspace.rows(sql, [EXPERIMENT, name])
    return found[0]["run_id"] if found else None


def prior_model() -> SkillModel:
    """For a game that has no fit yet. Every level is unknown, and as uncertain as a fit takes it to be at the start."""
    start = SkillFit(level_count=1, topic_count=0)
    return SkillModel(None, start.population, start.levels, {}, [None], has_sessions=False)


def load_model(workspace: Workspace, run_id: str) -> SkillModel:
    (fit,) = workspace.rows("FROM skill_fits WHERE run_id = ?", [run_id])
    rows = workspace.rows("FROM skill_parameters WHERE run_id = ?", [run_id])
    parameters = {row["parameter"]: row for row in rows}
    population = SkillPopulation(
        variances=np.array([parameters[name]["variance"] for name in VARIANCES]),
        fixed_effects=np.array([parameters[name]["effect"] for name in FIXED_EFFECTS]),
        topic_slots=fit["topic_slots"],
        jump_rate=fit["jump_rate"],
    )
    table = workspace.arrow("FROM level_fits WHERE run_id = ? ORDER BY level", [run_id])
    levels = LevelParameters(*(table[name].to_numpy() for name in LevelParameters._fields))
    numbers = {name: number for number, name in enumerate(table["level"].to_pylist())}
    topics = [*table["topic"].to_pylist(), None]
    return SkillModel(
        run_id, population, levels.with_unknown_level(), numbers, topics, fit["has_sessions"]
    )
