"""Parameter recovery: how well readers estimate the known traits of simulated players whom they have not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from flows.declaration import MODEL, Experiment, InStudy, Need
from readers.choosing import build_reader, build_readers, name_of
from readers.features.reader import read_leaving_one_out
from readers.inputs.ablation import without_offers
from readers.inputs.feature_tables import load_truth
from readers.interface import Cohort, Reader, ReaderOptions
from readers.materials import materials_for
from readers.outside.estimates import FileReader
from readers.posterior.from_measures import trained_posterior
from readers.posterior.reader import reads_choices_alone
from readers.registry import known_readers
from readers.scoring import keep, keep_refits, keep_trials, read_into, reading_run
from sim.admission import admitted_traits, refuse_logs_alone, scored_traits, standing_admission
from sim.contract import Capability, Session
from sim.lab import Lab
from warehouse.games.description import IMPORTED
from warehouse.storage.runs import stored_game

RECOVERABLE = """
    SELECT reader_id AS reader, trait, verdict, rho, contraction, coverage, confused_with, decisions_needed
    FROM recoverability
    SEMI JOIN (FROM run_readers JOIN run_starts USING (run_id) WHERE run_id = ?) USING (game, game_version, reader_id)
    WHERE latest AND split = '{}' ORDER BY reader_id, position"""
_SCORES = {
    "recovery": """SELECT reader_id AS reader, trait, n, n_unread, rho, rho_lo, rho_hi, mae
                   FROM recovery JOIN run_traits USING (run_id, trait)
                   WHERE run_id = ? AND split = 'test' ORDER BY reader_id, position""",
    "readers": """SELECT reader_id AS reader, n, n_unread, rho AS macro_rho, mae AS macro_mae FROM recovery_macro
                  WHERE run_id = ? AND split = 'test' ORDER BY rho DESC NULLS LAST, reader_id""",
}
_FEATURES = Need("measures or rates of choice", lambda lab: lab.game.features)
_MEASURES = Need("measures beyond a game's choices", lambda lab: not reads_choices_alone(lab.game))


def _posterior_of_logs(lab: Lab, options: ReaderOptions) -> Iterator[Reader]:
    """Where the posterior reads logs in another way than it reads simulated sessions, that is tested too."""
    logs = stored_game(lab.workspace, lab.game.name, IMPORTED)
    if logs and any(lab.game.session_lengths) and not reads_choices_alone(lab.game):
        reader = build_reader("posterior", materials_for(lab, options, logs=logs))
        reader.set_up = reader.set_up._replace(label="logs")  # type: ignore[misc]
        yield reader


def recover(
    lab: Lab,
    names: Sequence[str] = (),
    options: ReaderOptions | None = None,
    test: int | None = None,
) -> str:
    """Have each reader, or all the usual ones that suit the game, read random players."""
    refuse_logs_alone(lab)
    materials, test = materials_for(lab, options), test or lab.sizes.test
    wanted = names or [name for name, entry in known_readers().items() if entry.usual]
    readers = build_readers(wanted, materials, quietly=not names)
    standing_admission(lab)
    if any(reader.set_up.reader == "posterior" for reader in readers):
        readers += _posterior_of_logs(lab, materials.options)
    cohort = Cohort.of(materials.game, lab.play_random("test", test))
    ids = [one.set_up.id for one in readers]
    starting = lab.run(
        "recovery", readers=ids, train=materials.options.train or lab.sizes.train, test=test
    )
    with reading_run(starting, readers, cohort) as (run, found):
        with lab.run("recoverability", readers=ids, players=test) as trials:
            truth = load_truth(lab.workspace, cohort.game, cohort.session_ids)
            keep_trials(trials, lab.workspace, "test", cohort, readers, found, truth)
        run.use(cohort.session_ids, "test")
        traits = scored_traits(lab, trials.id)
        for reader, findings in zip(readers, found, strict=True):
            keep(run, materials.game, reader.set_up, "test", cohort, findings, traits)
            keep_refits(run, lab.workspace, reader, "test", cohort)
    return run.id


def ablate(
    lab: Lab,
    names: Sequence[str] = ("featreg",),
    options: ReaderOptions | None = None,
    test: int | None = None,
) -> str:
    """Read the same sessions with and without what was on offer."""
    refuse_logs_alone(lab)
    materials, test = materials_for(lab, options), test or lab.sizes.ablation
    stripped = build_readers(names, replace(materials, game=without_offers(materials.game)))
    able = {reader.set_up.reader for reader in stripped}
    full = build_readers([name for name in names if name_of(name) in able], materials)
    cohort, traits = Cohort.of(materials.game, lab.play_random("test", test)), scored_traits(lab)
    ids = [reader.set_up.id for reader in full]
    train = materials.options.train or lab.sizes.train
    starting = lab.run("ablation", readers=ids, train=train, test=test)
    with reading_run(starting, full + stripped, cohort) as (run, found):
        readers = {"full": full, "stripped": stripped}
        findings = {"full": found[: len(full)], "stripped": found[len(full) :]}
        for split in readers:
            run.use(cohort.session_ids, split)
            # Both sides are stored under the full reader's id, which is how the view pairs them.
            for named, reader, own in zip(full, readers[split], findings[split], strict=False):
                keep(run, materials.game, named.set_up, split, cohort, own, traits)
                keep_refits(run, lab.workspace, reader, split, cohort, named.set_up)
        run.add(
            "run_comparisons",
            reader_id=ids,
            baseline_id=ids,
            split="stripped",
            baseline_split="full",
        )
    return run.id


def probe(lab: Lab) -> str:
    """Read a few players on each level that is built to show one trait."""
    admitted = admitted_traits(lab)
    probes = {level: trait for level, trait in lab.game.probes.items() if trait in admitted}
    with lab.run("probe", players=lab.sizes.probe, probes=probes) as run:
        for level, trait in probes.items():
            cohort = Cohort.of(lab.game, lab.play_random(level, lab.sizes.probe, lab.level(level)))
            run.use(cohort.session_ids, level)
            for set_up, findings in read_leaving_one_out(materials_for(lab), cohort.session_ids):
                keep(run, lab.game, set_up, level, cohort, findings, [trait])
    return run.id


def diagnose(lab: Lab) -> str:
    """Read new players on new levels, and then play that has no traits behind it."""
    reader = trained_posterior(materials_for(lab))
    count = lab.sizes.held_out
    traits = scored_traits(lab)
    with lab.run("diagnostics", sessions=count, model=reader.model_id) as run:
        played = lab.play_varied("held-out", count, lab.sizes.levels // 2)
        read_into(run, lab.game, reader, "held-out", played.ids, traits, arm=played.groups)
        for policy in lab.simulator.mindless_policies:
            sessions = [
                Session(s.level, policy, {}, s.seed) for s in played.sessions[: count // 10]
            ]
            read_into(
                run, lab.game, reader, policy, lab.play(f"{policy} sessions", sessions), traits
            )
    return run.id


def score_file(lab: Lab, path: Path, name: str | None = None) -> str:
    """Score a file of estimates. One that is not of the leaderboard's test set leaves that as it was."""
    reader = FileReader(path, lab.game, name)
    ids, seed, compares = reader.test_set(lab.workspace)
    if seed is not None:
        lab.seed = seed
    traits = scored_traits(lab)
    with lab.run(
        "recovery" if compares else "recovery-apart", readers=[reader.set_up.id], test=len(ids)
    ) as run:
        read_into(run, lab.game, reader, "test", ids, traits)
    return run.id


def recover_by_model(lab: Lab) -> list[str]:
    options = ReaderOptions(style=lab.job.style or "compact")
    return [recover(lab, ["llm"], options), ablate(lab, ["llm"], options)]


RECOVERY = Experiment(
    "recovery",
    "Score every usual reader on new players.",
    [recover],
    tables={"recoverability": RECOVERABLE.format("test"), **_SCORES},
    main=_SCORES["recovery"],
    study=InStudy(percent_of_time=24),
)
ABLATION = Experiment(
    "ablation",
    "Measure what a reader loses without the record of what was on offer.",
    [ablate],
    tables={
        "ablation": """SELECT reader_id AS reader, trait, n, rho_full, rho_stripped, change, change_lo, change_hi
                       FROM ablation JOIN run_traits USING (run_id, trait)
                       WHERE run_id = ? ORDER BY reader_id, position"""
    },
    study=InStudy(after=["recovery"], needs=[Capability.PLAY, _FEATURES], percent_of_time=1),
)
DIAGNOSTICS = Experiment(
    "diagnostics",
    "Test the posterior reader's intervals and its out-of-distribution flag.",
    [diagnose],
    [_MEASURES],
    {
        "diagnostics": """SELECT trait, n, coverage, width, contraction, z_sd FROM coverage
                          WHERE run_id = ? AND split = 'held-out' AND grouped_by = 'all' ORDER BY trait"""
    },
    study=InStudy(after=["recovery"]),
)
PROBE = Experiment(
    "probe",
    "Read each trait on a level built to show it.",
    [probe],
    [Capability.LEVELS],
    study=InStudy(),
)
LLM = Experiment(
    "llm",
    "Score a language model as a reader, and then without the offers, under one cap.",
    [recover_by_model],
    [MODEL],
    study=InStudy(shows=["readers", "cost"]),
)
