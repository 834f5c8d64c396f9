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
    ColumnSpec,
    TableSpec,
)
from warehouse.schema.links import NOBODY, OF_RUN, OF_SESSION, OF_VERSION, POOLED, ErasureLink

_TRAINED_IN_RUN = ErasureLink("pooled run", "json_extract_string(provenance, '$.run_id')")

TABLES = {
    "run_starts": TableSpec(
        "One row per run, as it began. `runs` adds its status.",
        (
            RUN,
            ColumnSpec(
                "experiment", "text", "What the run does, such as `admission` or `recovery`."
            ),
            GAME,
            VERSION,
            ColumnSpec("started_at", "time", "When it first started."),
            ColumnSpec("seed", "long", "The seed that all its players come from."),
            ColumnSpec("settings", "text", "Everything else that fixes its result, as JSON."),
            ColumnSpec("code_version", "text", "The playtell version and a digest of its source."),
        ),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_events": TableSpec(
        "One row each time that a run starts, resumes or stops early.",
        (
            RUN,
            ColumnSpec("changed_at", "time", "When."),
            ColumnSpec("status", "text", "`running`, `interrupted` or `failed`."),
        ),
        belongs=(OF_RUN,),
    ),
    "run_finishes": TableSpec(
        "One row per finished run. It lands in the same batch as the run's results.",
        (RUN, ColumnSpec("finished_at", "time", "When.")),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_sessions": TableSpec(
        "The sessions that each run used, and so whose data it holds. One session can serve many runs.",
        (
            RUN,
            SESSION,
            SPLIT,
            ColumnSpec("arm", "text", "The condition. In admission, the swept trait."),
            ColumnSpec("round", "int", "The round, in a run that has rounds."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "run_readers": TableSpec(
        "What each run asked of each reader, so that missing answers can be counted.",
        (RUN, READER_ID, SPLIT, TRAIT),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "reader_configs": TableSpec(
        "One row per reader set-up.",
        (
            ColumnSpec(
                "reader_id", "text", "The plain name for a default set-up, else name-digest."
            ),
            READER,
            ColumnSpec("trained_on", "text", "The training sessions, in words."),
            ColumnSpec("settings", "text", "Its settings, as JSON."),
        ),
        key=("reader_id",),
        belongs=(NOBODY,),
    ),
    "readings": TableSpec(
        "One row per run, reader, session and trait that was read.",
        (
            RUN,
            SESSION,
            READER_ID,
            READER,
            SPLIT,
            TRAIT,
            ColumnSpec("estimate", "real"),
            ColumnSpec("lo", "real"),
            ColumnSpec("hi", "real"),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "refit_scores": TableSpec(
        "A reader's scores after learning from random halves of its training sessions.",
        (
            RUN,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec(
                "draw", "int", "Numbers the halves, which readers of one training set share."
            ),
            ColumnSpec("rho", "real", "Spearman's rho between estimate and truth."),
            ColumnSpec("mae", "real", "Mean absolute error."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "admission_resamples": TableSpec(
        "Admission's statistics on bootstrap resamples of each level's sessions.",
        (
            RUN,
            TRAIT,
            ColumnSpec("draw", "int", "Numbers the resamples."),
            ColumnSpec("rho", "real", "As in `admission`."),
            ColumnSpec("reversal_p", "real", "As in `admission`, by the normal approximation."),
            ColumnSpec("rival_rho", "real", "As in `admission`."),
            ColumnSpec("effective_levels", "int", "As in `admission`."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "persistent_errors": TableSpec(
        "How much of the error in each of the posterior reader's readings the player's other sessions would repeat.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec("share", "real", "Of the error's variance."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "posteriors": TableSpec(
        "The whole distribution behind each of the posterior reader's readings.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec("alpha", "real"),
            ColumnSpec("beta", "real"),
            ColumnSpec("deciles", "reals", "Its nine deciles."),
            ColumnSpec("surprise", "real", "0 for a usual session. Above 1, the alarm rings."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "reader_models": TableSpec(
        "Fitted readers, as plain numbers that load without running any code.",
        (
            ColumnSpec("model_id", "text", "A digest of everything that went into it."),
            READER_ID,
            GAME,
            VERSION,
            ColumnSpec("fitted_at", "time", "When."),
            ColumnSpec(
                "provenance", "text", "The recipe, the training run and library versions, as JSON."
            ),
            ColumnSpec("parameters", "text", "The model, as JSON."),
        ),
        key=("model_id",),
        belongs=(_TRAINED_IN_RUN, OF_VERSION),
    ),
    "run_comparisons": TableSpec(
        "Pairs of results that a run sets against each other, on the sessions that both read.",
        (
            RUN,
            READER_ID,
            SPLIT,
            ColumnSpec("baseline_id", "text", "The reader that it is compared with."),
            ColumnSpec("baseline_split", "text", "That reader's split."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
}
