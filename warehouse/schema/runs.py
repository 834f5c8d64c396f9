"""Tables of runs, and of the estimates that readers made in them."""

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
                "experiment",
                "text",
                "The experiment that was run, such as `admission` or `recovery`.",
            ),
            GAME,
            VERSION,
            ColumnSpec("started_at", "time", "When the run first started."),
            ColumnSpec("seed", "long", "The seed from which all the run's players are derived."),
            ColumnSpec(
                "settings", "text", "Everything else that determines the run's result, as JSON."
            ),
            ColumnSpec("code_version", "text", "The playtell version and a digest of its source."),
        ),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_events": TableSpec(
        "One row each time that a run starts, resumes or stops early.",
        (
            RUN,
            ColumnSpec("changed_at", "time", "When this event happened."),
            ColumnSpec(
                "status", "text", "The run's new status: `running`, `interrupted` or `failed`."
            ),
        ),
        belongs=(OF_RUN,),
    ),
    "run_finishes": TableSpec(
        "One row per finished run. It is committed in the same batch as the run's results.",
        (RUN, ColumnSpec("finished_at", "time", "When the run finished.")),
        key=("run_id",),
        belongs=(OF_RUN,),
    ),
    "run_sessions": TableSpec(
        "The sessions that each run used, which shows whose data its results hold. One session can serve many "
        "runs.",
        (
            RUN,
            SESSION,
            SPLIT,
            ColumnSpec(
                "arm", "text", "The experimental condition. In admission, it is the swept trait."
            ),
            ColumnSpec("round", "int", "The round, in a run that has rounds."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "run_readers": TableSpec(
        "The splits and traits that each run asked each reader to read, so that missing estimates can be "
        "counted.",
        (RUN, READER_ID, SPLIT, TRAIT),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "reader_configs": TableSpec(
        "One row per configuration of a reader.",
        (
            ColumnSpec(
                "reader_id",
                "text",
                "The reader's name for its default configuration, and otherwise its name and a digest.",
            ),
            READER,
            ColumnSpec("trained_on", "text", "The training sessions, in words."),
            ColumnSpec("settings", "text", "The reader's settings, as JSON."),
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
        "A reader's accuracy after it was refitted to random halves of its training sessions.",
        (
            RUN,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec(
                "draw",
                "int",
                "The number of the random half. Readers with the same training set use the same halves.",
            ),
            ColumnSpec("rho", "real", "Spearman's rho between estimate and truth."),
            ColumnSpec("mae", "real", "The mean absolute error."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "admission_resamples": TableSpec(
        "Admission's statistics on bootstrap resamples of each level's sessions.",
        (
            RUN,
            TRAIT,
            ColumnSpec("draw", "int", "The number of the resample."),
            ColumnSpec("rho", "real", "As in `admission`."),
            ColumnSpec("reversal_p", "real", "As in `admission`, by the normal approximation."),
            ColumnSpec("rival_rho", "real", "As in `admission`."),
            ColumnSpec("effective_levels", "int", "As in `admission`."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "persistent_errors": TableSpec(
        "For each reading by the `posterior` reader, how much of its error the player's other sessions would "
        "repeat.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec(
                "share", "real", "The share of the error's variance that would be repeated."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "posteriors": TableSpec(
        "The posterior distribution behind each reading by the `posterior` reader.",
        (
            RUN,
            SESSION,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec("alpha", "real"),
            ColumnSpec("beta", "real"),
            ColumnSpec(
                "deciles", "reals", "The posterior's nine deciles, in the trait's own units."
            ),
            ColumnSpec(
                "surprise",
                "real",
                "The out-of-distribution score. It is 0 for a typical session, and a session above 1 is flagged.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "reader_models": TableSpec(
        "Fitted readers, stored as plain numbers that can be loaded without running any code.",
        (
            ColumnSpec("model_id", "text", "A digest of everything that went into the fit."),
            READER_ID,
            GAME,
            VERSION,
            ColumnSpec("fitted_at", "time", "When the reader was fitted."),
            ColumnSpec(
                "provenance",
                "text",
                "The training recipe, the training run and the versions of libraries, as JSON.",
            ),
            ColumnSpec("parameters", "text", "The model, as JSON."),
        ),
        key=("model_id",),
        belongs=(_TRAINED_IN_RUN, OF_VERSION),
    ),
    "run_comparisons": TableSpec(
        "The pairs of results that a run compares, on the sessions that both read.",
        (
            RUN,
            READER_ID,
            SPLIT,
            ColumnSpec("baseline_id", "text", "The reader that this one is compared with."),
            ColumnSpec("baseline_split", "text", "The split that the baseline reader read."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
}
