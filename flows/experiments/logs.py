"""Experiments on the people in a game's imported logs."""

from collections.abc import Mapping, Sequence

from flows.declaration import Experiment, InStudy, Need
from flows.experiments.player_models import check_player_models, check_recovery, likeliest_policy
from flows.experiments.recovery import RECOVERABLE
from infra.progress import note
from infra.settings import game_settings
from readers.checking.columns import check_columns
from readers.choices.comparison import compare
from readers.choices.tendencies import fit_tendencies
from readers.choosing import build_readers, default_reader, taking
from readers.inputs.cohorts import (
    imported_sessions,
    logged_game,
    logged_games,
    people_in_logs,
    with_described_traits,
)
from readers.interface import Cohort, Reader, ReaderOptions
from readers.materials import materials_for
from readers.population.reading import BayesianReader
from readers.population.stored import pooled, population_members
from readers.profiles import readers_of_other_version
from readers.registry import Unsuited
from readers.scoring import keep, reading_run
from readers.situations.mismatches import SAMPLED_SESSIONS, Mismatch, mismatches
from readers.variables.selection import select_people, selection_for
from sim.contract import CannotPlay, Capability
from sim.lab import Lab
from warehouse.report.findings.comparisons import of_comparison
from warehouse.report.findings.player_models import of_log_reading
from warehouse.report.findings.tendencies import of_tendencies
from warehouse.report.wording.phrases import listed
from warehouse.storage.batches import rows_of

_SPLIT = "imported"
LOGS = Need("imported logs of decisions", lambda lab: lab.game.name in logged_games(lab.workspace))
_CODE = Need("a simulator or a Player (--game FILE.py)", lambda lab: lab.simulator.capabilities)


def described(lab: Lab, traits: Mapping[str, str] | None = None) -> Lab:
    """A lab for readers that go by the traits' wording, and need no simulator."""
    traits = traits or game_settings(lab.game.name).get("traits", {})
    return lab.for_game(with_described_traits(lab.workspace, lab.game, traits))


def _mismatches(lab: Lab, people: Cohort) -> list[Mismatch]:
    """Warn of the options, kinds and columns that the logs and the simulator do not share."""
    if lab.game.meets_logs:
        return []
    simulated = lab.play_random("test", min(lab.sizes.test, SAMPLED_SESSIONS))
    found = mismatches(lab.workspace, lab.game, simulated, people.game, people.session_ids)
    for mismatch in found:
        note(f"Warning: {mismatch.note}")
    return found


def _note_lapsed_readers(lab: Lab, reader_ids: Sequence[str]) -> None:
    lapsed = sorted(set(readers_of_other_version(lab.workspace, lab.game)) - set(reader_ids))
    if lapsed:
        note(
            f"{lab.game.name} has changed, so what {listed(lapsed)} read is set aside until read again."
        )


def _to_read(
    lab: Lab, readers: Sequence[Reader], ids: Sequence[str], only_unread: bool
) -> list[str]:
    """A reader that samples each person's posterior is slow, so it never reads the same thing twice."""
    ids = ids or imported_sessions(lab.workspace, lab.game)
    if only_unread or all(isinstance(one, BayesianReader) and one.can_resume for one in readers):
        unread = (imported_sessions(lab.workspace, lab.game, one.set_up.id) for one in readers)
        return list(set(ids) & set().union(*unread))
    return list(ids)


def read_logs(
    lab: Lab,
    names: Sequence[str],
    options: ReaderOptions | None = None,
    ids: Sequence[str] = (),
    only_unread: bool = False,
) -> str | None:
    """Read everyone in the logs, or those who played `ids`, and test the readers on players like them.

    A language model reads only those very sessions, and is not tested, since each request costs.
    With `only_unread`, there is no run unless somebody needs reading.
    """
    options = options or ReaderOptions()
    materials = materials_for(lab, options, logs=logged_game(lab.workspace, lab.game.name))
    people = people_in_logs(lab.workspace, lab.game.name, without=materials.selection.left_out)
    readers, members = build_readers(names, materials), population_members(materials)
    for reader in readers:
        if isinstance(reader, BayesianReader):
            check_columns(reader, members)
    if options.pool is not False:
        readers = [pooled(r, members) if isinstance(r, BayesianReader) else r for r in readers]
    uses_language_model = bool(taking("model", names))
    if uses_language_model:
        selected = set(people.session_ids)
        cohort = Cohort.of(people.game, [one for one in ids if one in selected]) if ids else people
    else:
        cohort = people.with_any_of(_to_read(lab, readers, ids, only_unread))
    if only_unread and not cohort.sessions:
        return None

    is_tested = not uses_language_model
    try:
        unshared = _mismatches(lab, people) if is_tested else []
    except CannotPlay as refusal:
        note(f"Parameter recovery was not tested. {refusal}")
        unshared, is_tested = [], False
    reader_ids = [reader.set_up.id for reader in readers]
    _note_lapsed_readers(lab, reader_ids)
    starting = lab.run(
        "log-reading", policy=materials.policy, readers=reader_ids, sessions=len(cohort.session_ids)
    )
    with reading_run(starting, readers, cohort) as (run, found):
        run.use(cohort.session_ids, _SPLIT)
        materials.selection.record(run, lab.game.name)
        rows = [{"run_id": run.id, **mismatch._asdict()} for mismatch in unshared]
        run.add_table("log_mismatches", rows_of("log_mismatches", rows))
        for reader, findings in zip(readers, found, strict=True):
            keep(run, materials.game, reader.set_up, _SPLIT, cohort, findings)
        if is_tested:
            check_recovery(lab, materials, readers, members)
    return run.id


def read_and_check(
    lab: Lab,
    names: Sequence[str],
    options: ReaderOptions | None = None,
    ids: Sequence[str] = (),
    only_unread: bool = False,
) -> list[str | None]:
    """Read the logs. With `likelihood`, also compare the plug-in's models, and read with the likeliest too."""
    runs = [read_logs(lab, names, options, ids, only_unread)]
    if "likelihood" in names and lab.simulator.player_models:
        runs.append(check_player_models(lab))
        policy = lab.job.policy or likeliest_policy(lab)
        if policy != lab.policy():
            likeliest = lab.with_policy(policy)
            runs.insert(0, read_logs(likeliest, ["likelihood"], options, ids, only_unread))
    return runs


def update_readings(
    lab: Lab,
    names: Sequence[str] = (),
    options: ReaderOptions | None = None,
    only_unread: bool = False,
) -> list[str | None]:
    """As an extra to other work: logs that are absent, or that no reader suits, are no error."""
    if not LOGS.holds(lab):
        return []
    try:
        names = names or [default_reader(materials_for(lab))]
        return read_and_check(lab, names, options, only_unread=only_unread)
    except Unsuited as error:
        note(str(error))
        return []


def for_reading(lab: Lab) -> Lab:
    """The lab in which to read the logs for an analysis of the people whom the job's `--where` keeps.

    The last reading's own `--where` stands, unless it left out someone who is now wanted.
    """
    name = lab.game.name
    wanted = select_people(lab.workspace, name, lab.job.where)
    standing = selection_for(lab.workspace, name, "log-reading", None)
    if standing.left_out.keys() <= wanted.left_out.keys():
        return lab.with_where(standing.condition)
    note("The last reading left out some of these people, so the logs are read again.")
    return lab.with_where(wanted.condition)


def _read_with_rivals(lab: Lab) -> list[str]:
    """The default reader, and those that a study sets beside it."""
    names = [default_reader(materials_for(lab))]
    if lab.can_play:
        names.append("posterior" if lab.game.player_traits else "featreg")
    return list(filter(None, update_readings(lab, names)))


def fit_choices(lab: Lab) -> str | None:
    return fit_tendencies(lab.workspace, lab.game.name, lab.job.where)


MEAN_READINGS = """SELECT reader_id AS reader, trait, count(*) AS sessions_read, avg(estimate) AS mean_estimate
                   FROM readings WHERE run_id = ? GROUP BY ALL ORDER BY ALL"""
_ITS_READERS = (
    "(FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = $1) USING (game, reader_id)"
)

TENDENCIES = Experiment(
    "tendencies",
    "Fit a mixed logit with each person's random intercepts and slopes, given what they were offered.",
    [fit_choices],
    tables={
        "log-loss": """SELECT model, decisions AS held_out, log_loss, excess, excess_lo, excess_hi
                       FROM choice_log_loss WHERE run_id = ? ORDER BY log_loss""",
        "reliability": """SELECT kind, option, response, players, reliability, reliability_lo, reliability_hi, verdict
                          FROM personal_variation WHERE run_id = ? AND basis = 'adjusted' AND reliability >= 0
                          ORDER BY verdict = 'not shown', players * offers DESC, response, kind, option LIMIT 15""",
    },
    findings=of_tendencies,
    study=InStudy(after=[], needs=[LOGS]),
)
COMPARISON = Experiment(
    "comparison",
    "Compare the early and late choices of the people in the logs.",
    [lambda lab, **how: compare(lab.workspace, lab.game.name, where=lab.job.where, **how)],
    tables={
        "changes": """SELECT side, kind, coalesce(option, trait) AS measure, players, before, after,
                             change, change_lo, change_hi, adjusted_change, adjusted_lo, adjusted_hi, changed
                      FROM comparisons WHERE run_id = ?
                      ORDER BY adjusted_p NULLS LAST, change DESC, measure LIMIT 15""",
        "players": """SELECT player_id, side, kind, coalesce(option, trait) AS measure, before, after
                      FROM player_changes WHERE run_id = ? AND changed
                      QUALIFY row_number() OVER (PARTITION BY player_id ORDER BY p, -change) = 1
                      ORDER BY p, player_id LIMIT 15""",
    },
    main="FROM comparisons WHERE run_id = ? ORDER BY adjusted_p NULLS LAST, change DESC",
    findings=of_comparison,
)
LOG_READING = Experiment(
    "log-reading",
    "Read the traits of the people in the logs.",
    [_read_with_rivals],
    [LOGS, _CODE],
    {
        "reading": f"""SELECT reader_id AS reader, trait, count(*) AS sessions_read, avg(estimate) AS mean_estimate
                       FROM current_readings SEMI JOIN {_ITS_READERS}
                       WHERE split = '{_SPLIT}' GROUP BY ALL ORDER BY ALL""",
        "population": f"""SELECT reader_id AS reader, trait, mean, mean_lo, mean_hi, spread, spread_lo, spread_hi
                          FROM population JOIN run_traits USING (run_id, game, trait) SEMI JOIN {_ITS_READERS}
                          ORDER BY reader_id, position""",
        "conditions": f"""SELECT reader_id AS reader, trait, before, after, effect, lo, hi, clear
                          FROM condition_effects SEMI JOIN {_ITS_READERS} ORDER BY ALL""",
        "retest": f"""SELECT reader_id AS reader, trait, players, reliability AS test_retest,
                             reliability_lo, reliability_hi, latent_reliability AS latent, latent_lo, latent_hi
                      FROM test_retest SEMI JOIN {_ITS_READERS} ORDER BY ALL""",
        "log-recoverability": RECOVERABLE.format(_SPLIT),
    },
    main=f"""FROM profiles SEMI JOIN {_ITS_READERS}
             SEMI JOIN (FROM sessions WHERE source = 'imported') USING (game, player_id)
             ORDER BY player_id, reader_id, trait""",
    findings=of_log_reading,
    # Its test of parameter recovery could change which traits those experiments score.
    study=InStudy(after=["ablation", "diagnostics", "transfer"], needs=[]),
)
MODEL_CHECK = Experiment(
    "model-check",
    "Compare a plug-in's models of the player on the people in the logs.",
    [check_player_models],
    [LOGS, Capability.PLAYER_MODEL],
    {
        "models": """SELECT policy AS model, log_evidence, evidence_gap AS gap, evidence_gap_lo AS gap_lo,
                            evidence_gap_hi AS gap_hi, log_loss,
                            (SELECT count_if(flagged) || ' of ' || count(*) FROM model_checks AS c
                             WHERE (c.run_id, c.policy) = (m.run_id, m.policy)) AS checks_failed
                     FROM _model_verdicts AS m WHERE run_id = ? ORDER BY place"""
    },
    study=InStudy(after=["log-reading"], needs=[]),
)
