"""Experiments on the people in a game's imported logs."""

from collections.abc import Mapping, Sequence

from flows.declaration import Experiment, InStudy, Need
from flows.experiments.recovery import POPULATION, RECOVERABLE
from infra.digests import digest
from infra.progress import note
from infra.settings import game_settings
from readers.choices.comparison import compare
from readers.choices.tendencies import fit_tendencies, logged_games
from readers.inputs.cohorts import people_in_logs, with_described_traits
from readers.interface import Cohort, Materials, Reader, ReaderOptions
from readers.likelihood.checks import check_models
from readers.likelihood.people import People
from readers.materials import materials_for
from readers.registry import Unsuited, build_readers, taking
from readers.scoring import keep, keep_trials, reading_run
from readers.situations.mismatches import Mismatch, mismatches
from sim.contract import CannotPlay, Capability
from sim.lab import Lab
from sim.stand_ins import stand_ins
from warehouse.report.change_findings import of_comparison
from warehouse.report.findings import of_log_reading
from warehouse.report.log_findings import of_tendencies
from warehouse.storage.batches import rows_of

_SPLIT = "imported"
LOGS = Need("imported logs", lambda lab: lab.game.name in logged_games(lab.workspace))
_CODE = Need("a simulator or a Player (--game FILE.py)", lambda lab: lab.simulator.capabilities)


def _like_the_people(
    lab: Lab, materials: Materials, people: Cohort
) -> tuple[Cohort | None, list[Mismatch]]:
    """Simulated players with records as long as theirs, and the words that the two do not share."""
    lengths = People(materials, people).lengths
    try:  # sorted by opaque ids, and so in no telling order
        played = stand_ins(
            lab, [[lengths[id_] for id_ in own] for own in sorted(map(list, people.sessions))]
        )
    except CannotPlay as refusal:
        note(f"How well the traits come back was not tested. {refusal}")
        return None, []
    simulated = Cohort(materials.game, played, by_session=False)
    sessions = simulated.session_ids, people.game, people.session_ids
    unshared = [] if lab.game.meets_logs else mismatches(lab.workspace, lab.game, *sessions)
    for mismatch in unshared:
        note(f"Warning: {mismatch.note}")
    return simulated, unshared


def _test_on(lab: Lab, simulated: Cohort, readers: Sequence[Reader], people: Cohort) -> None:
    ids = [reader.set_up.id for reader in readers]
    like = digest(simulated.sessions, repr(people.game))
    if not lab.finished("log-recoverability", readers=ids, preset=lab.job.preset, like=like):
        with lab.run("log-recoverability", readers=ids, preset=lab.job.preset, like=like) as run:
            run.use(people.session_ids, _SPLIT)  # for the lengths of their records
            keep_trials(
                run,
                lab.workspace,
                _SPLIT,
                simulated,
                readers,
                [one.read(simulated) for one in readers],
            )


def described(lab: Lab, traits: Mapping[str, str] | None = None) -> Lab:
    """A lab for readers that go by the traits' wording, and need no simulator."""
    traits = traits or game_settings(lab.game.name).get("traits", {})
    return lab.for_game(with_described_traits(lab.workspace, lab.game, traits))


def read_logs(
    lab: Lab, names: Sequence[str], options: ReaderOptions | None = None, ids: Sequence[str] = ()
) -> str:
    """Read everyone in the logs, or those who played `ids`, and test the readers on players like them.

    A language model reads only those very sessions, and is not tested, since each request costs.
    """
    people, by_model = people_in_logs(lab.workspace, lab.game.name), taking("model", names)
    materials = materials_for(lab, options, logs=people.game)
    simulated, unshared = (None, []) if by_model else _like_the_people(lab, materials, people)
    readers = build_readers(names, materials)
    cohort = (
        (Cohort.of(people.game, ids) if by_model else people.with_any_of(ids)) if ids else people
    )
    settings = {
        "readers": [reader.set_up.id for reader in readers],
        "sessions": len(cohort.session_ids),
    }
    with reading_run(
        lab.run("log-reading", policy=materials.policy, **settings), readers, cohort
    ) as (run, found):
        run.use(cohort.session_ids, _SPLIT)
        run.add_table(
            "log_mismatches",
            rows_of("log_mismatches", [{"run_id": run.id, **m._asdict()} for m in unshared]),
        )
        for reader, findings in zip(readers, found, strict=True):
            keep(run, materials.game, reader.set_up, _SPLIT, cohort, findings)
        if simulated:
            _test_on(lab, simulated, readers, people)
    return run.id


def read_any_logs(
    lab: Lab,
    names: Sequence[str] = (),
    options: ReaderOptions | None = None,
    ids: Sequence[str] = (),
) -> str | None:
    """As an extra to other work: logs that are absent, or that no reader suits, are no error."""
    names = names or [
        "likelihood" if lab.game.player_traits else "featreg",
        *["posterior"] * lab.can_play,
    ]
    try:
        return read_logs(lab, names, options, ids) if LOGS.holds(lab) else None
    except Unsuited as error:
        note(str(error))
        return None


def check_player_models(lab: Lab) -> str | None:
    """Compare the plug-in's models on the people in its logs, unless that was done on the same logs."""
    if MODEL_CHECK.lacking(lab):
        return None
    people = people_in_logs(lab.workspace, lab.game.name, apart=True)
    materials = materials_for(lab, logs=people.game)
    logs = digest(People(materials, people).lengths, repr(people.game))
    if done := lab.finished("model-check", logs=logs):
        return done
    with lab.run("model-check", logs=logs) as run:
        run.use(people.session_ids, _SPLIT)
        check_models(run, materials, people, lab.simulator.player_models)
    return run.id


def fit_choices(lab: Lab) -> str | None:
    return fit_tendencies(lab.workspace, lab.game.name)


MEAN_READINGS = """SELECT reader_id AS reader, trait, count(*) AS sessions_read, avg(estimate) AS mean_estimate
                   FROM readings WHERE run_id = ? GROUP BY ALL ORDER BY ALL"""
_ITS_READERS = (
    "(FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = $1) USING (game, reader_id)"
)

TENDENCIES = Experiment(
    "tendencies",
    "Fit each person's leanings and responses, allowing for what they were offered.",
    [fit_choices],
    tables={
        "log-loss": """SELECT model, decisions AS held_out, log_loss, excess, excess_lo, excess_hi
                       FROM choice_log_loss WHERE run_id = ? ORDER BY log_loss""",
        "reliability": """SELECT kind, option, response, players, reliability, reliability_lo, reliability_hi, verdict
                          FROM personal_variation WHERE run_id = ? AND basis = 'adjusted' AND reliability >= 0
                          ORDER BY verdict = 'not shown', players * offers DESC, response, kind, option LIMIT 15""",
    },
    findings=of_tendencies,
    study=InStudy(60, [LOGS]),
)
COMPARISON = Experiment(
    "comparison",
    "Compare the early and late choices of the people in the logs.",
    [lambda lab, **how: compare(lab.workspace, lab.game.name, **how)],
    tables={
        "changes": """SELECT side, kind, coalesce(option, trait) AS measure, players, before, after,
                             change_lo, change_hi, changed
                      FROM comparisons WHERE run_id = ? ORDER BY p NULLS LAST, change DESC, measure LIMIT 15""",
        "players": """SELECT player_id, side, kind, coalesce(option, trait) AS measure, before, after
                      FROM player_changes WHERE run_id = ? AND changed
                      QUALIFY row_number() OVER (PARTITION BY player_id ORDER BY p, -change) = 1
                      ORDER BY p, player_id LIMIT 15""",
    },
    main="FROM comparisons WHERE run_id = ? ORDER BY p NULLS LAST, change DESC",
    findings=of_comparison,
)
LOG_READING = Experiment(
    "log-reading",
    "Read the traits of the people in the logs.",
    [read_any_logs],
    [LOGS, _CODE],
    {
        "reading": MEAN_READINGS,
        "population": POPULATION,
        "retest": f"""SELECT reader_id AS reader, trait, players, reliability AS test_retest,
                             reliability_lo, reliability_hi
                      FROM test_retest SEMI JOIN {_ITS_READERS} ORDER BY ALL""",
        "log-recoverability": RECOVERABLE.format(_SPLIT),
    },
    main=f"""FROM profiles SEMI JOIN {_ITS_READERS}
             SEMI JOIN (FROM sessions JOIN run_sessions USING (session_id) WHERE run_id = $1 AND split = '{_SPLIT}')
             USING (game, player_id) ORDER BY player_id, reader_id, trait""",
    findings=of_log_reading,
    study=InStudy(61, []),
)
MODEL_CHECK = Experiment(
    "model-check",
    "Compare a plug-in's models of the player on the people in the logs.",
    [check_player_models],
    [LOGS, Capability.PLAYER_MODEL],
    {
        "models": """SELECT policy AS model, log_loss, log_loss_lo, log_loss_hi, players_best,
                            (SELECT count_if(flagged) || ' of ' || count(*) FROM model_checks AS c
                             WHERE (c.run_id, c.policy) = (m.run_id, m.policy)) AS checks_failed
                     FROM model_comparison AS m WHERE run_id = ? ORDER BY place"""
    },
    study=InStudy(62, []),
)
