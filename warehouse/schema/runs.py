"""Runs and what readers said in them."""

from warehouse.schema.columns import (
    GAME,
    READER,
    READER_ID,
    RUN,
    SESSION,
    SPLIT,
    TRAIT,
    VERSION,
    Column,
    Table,
)
from warehouse.schema.links import NOBODY, OF_RUN, OF_SESSION, OF_VERSION, POOLED, Link

_TRAINED_IN_RUN = Link("pooled run", "json_extract_string(provenance, '$.run_id')")

TABLES = {
    "run_starts": Table(
        "One row per run, as it began. `runs` adds its status.",
        (
            RUN,
            Column("experiment", "text", "What the run does, such as `admission` or `recovery`."),
            GAME,
            VERSION,
            Column("started_at", "time", "When it first started."),
            Column("seed", "long", "The seed that all its players come from."),
            Column("settings", "text", "Everything else that fixes its result, as JSON."),
            Column("code_version", "text", "The playtell version and a digest of its source."),
        ),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_events": Table(
        "One row each time that a run starts, resumes or stops early.",
        (
            RUN,
            Column("changed_at", "time", "When."),
            Column("status", "text", "`running`, `interrupted` or `failed`."),
        ),
        belongs=(OF_RUN,),
    ),
    "run_finishes": Table(
        "One row per finished run. It lands in the same batch as the run's results.",
        (RUN, Column("finished_at", "time", "When.")),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_sessions": Table(
        "The sessions that each run used, and so whose data it holds. One session can serve many runs.",
        (
            RUN,
            SESSION,
            SPLIT,
            Column("arm", "text", "The condition. In admission, the swept trait."),
            Column("round", "int", "The round, in a run that has rounds."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "run_readers": Table(
        "What each run asked of each reader, so that missing answers can be counted.",
        (RUN, READER_ID, SPLIT, TRAIT),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "reader_configs": Table(
        "One row per reader set-up.",
        (
            Column("reader_id", "text", "The plain name for a default set-up, else name-digest."),
            READER,
            Column("trained_on", "text", "The training sessions, in words."),
            Column("settings", "text", "Its settings, as JSON."),
        ),
        key=("reader_id",),
        belongs=(NOBODY,),
    ),
    "readings": Table(
        "One row per run, reader, session and trait that was read.",
        (
            RUN,
            SESSION,
            READER_ID,
            READER,
            SPLIT,
            TRAIT,
            Column("estimate", "real"),
            Column("lo", "real"),
            Column("hi", "real"),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "refit_scores": Table(
        "A reader's scores after learning from random halves of its training sessions.",
        (
            RUN,
            READER_ID,
            SPLIT,
            TRAIT,
            Column("draw", "int", "Numbers the halves, which readers of one training set share."),
            Column("rho", "real", "Spearman's rho between estimate and truth."),
            Column("mae", "real", "Mean absolute error."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "admission_resamples": Table(
        "Admission's statistics on bootstrap resamples of each level's sessions.",
        (
            RUN,
            TRAIT,
            Column("draw", "int", "Numbers the resamples."),
            Column("rho", "real", "As in `admission`."),
            Column("reversal_p", "real", "As in `admission`, by the normal approximation."),
            Column("rival_rho", "real", "As in `admission`."),
            Column("effective_levels", "int", "As in `admission`."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "persistent_errors": Table(
        "How much of the error in each of the posterior reader's readings the player's other sessions would repeat.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            Column("share", "real", "Of the error's variance."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "posteriors": Table(
        "The whole distribution behind each of the posterior reader's readings.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            Column("alpha", "real"),
            Column("beta", "real"),
            Column("deciles", "reals", "Its nine deciles."),
            Column("surprise", "real", "0 for a usual session. Above 1, the alarm rings."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "reader_models": Table(
        "Fitted readers, as plain numbers that load without running any code.",
        (
            Column("model_id", "text", "A digest of everything that went into it."),
            READER_ID,
            GAME,
            VERSION,
            Column("fitted_at", "time", "When."),
            Column(
                "provenance", "text", "The recipe, the training run and library versions, as JSON."
            ),
            Column("parameters", "text", "The model, as JSON."),
        ),
        key=("model_id",),
        belongs=(_TRAINED_IN_RUN, OF_VERSION),
    ),
    "run_comparisons": Table(
        "Pairs of results that a run sets against each other, on the sessions that both read.",
        (
            RUN,
            READER_ID,
            SPLIT,
            Column("baseline_id", "text", "The reader that it is compared with."),
            Column("baseline_split", "text", "That reader's split."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
}
