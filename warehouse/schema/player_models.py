"""People read from all their sessions, and the checks on those readings."""

from warehouse.schema.columns import (
    GAME,
    READER_ID,
    RUN,
    SESSION,
    SPLIT,
    TRAIT,
    ColumnSpec,
    TableSpec,
)
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED, ErasureLink

_PLAYER, _POLICY = ColumnSpec("player_id", "text"), ColumnSpec("policy", "text")
_ESTIMATE = tuple(ColumnSpec(name, "real") for name in ("estimate", "lo", "hi"))
# An option or a value that only the logs have may be one person's alone. A column's name is nobody's.
_QUOTES_CELLS = ErasureLink(
    "pooled run",
    "CASE WHEN len(only_in_logs) > 0 AND part SIMILAR TO 'kind|option|.* value' THEN run_id END",
)

TABLES = {
    "player_readings": TableSpec(
        "One row per run, reader, person and trait, from readers that take a person's sessions together.",
        (
            RUN,
            GAME,
            _PLAYER,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec("sessions", "long", "The sessions that were read."),
            *_ESTIMATE,
            ColumnSpec("converged", "bool"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "session_draws": TableSpec(
        "Posterior draws of each imported session's traits, read without its player's other sessions.",
        (
            RUN,
            SESSION,
            READER_ID,
            ColumnSpec("traits", "texts", "The traits, in order."),
            ColumnSpec(
                "draws", "reals", "On the normal scale: all traits of the first draw, and so on."
            ),
            ColumnSpec(
                "log_priors", "reals", "Each draw's log-density under the prior that was used."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "population_parameters": TableSpec(
        "Posterior draws of each fitted population, on the normal scale: a row per draw and pair of traits.",
        (
            RUN,
            READER_ID,
            ColumnSpec("draw", "long", "Numbers the run's draws."),
            TRAIT,
            ColumnSpec("other_trait", "text", "The second of the pair."),
            ColumnSpec("mean", "real", "The mean of `trait`."),
            ColumnSpec("covariance", "real", "Of the two traits, between players."),
            ColumnSpec(
                "session_sd", "real", "Of `trait`, between a player's sessions. 0 if not modelled."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "population_chains": TableSpec(
        "What each population was fitted to, and how well its Markov chain mixed: one row per run.",
        (
            RUN,
            READER_ID,
            ColumnSpec("players", "long", "The players whom it was fitted to."),
            ColumnSpec("sessions", "long", "Their sessions."),
            ColumnSpec(
                "effective_draws",
                "real",
                "The least effective sample size of any parameter. NULL if there was too little to fit.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "population_draws": TableSpec(
        "The same draws in each trait's own units.",
        (
            RUN,
            READER_ID,
            TRAIT,
            ColumnSpec("mean", "real", "The trait's mean in that population."),
            ColumnSpec("spread", "real", "Its standard deviation between players."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "recovery_trials": TableSpec(
        "Simulated players, and what a reader made of each. `recoverability` sums them up.",
        (
            RUN,
            READER_ID,
            SPLIT,
            ColumnSpec("player", "long", "Numbers the run's players."),
            TRAIT,
            ColumnSpec("decisions", "long", "How many the reader saw."),
            ColumnSpec("truth", "real", "The player's setting."),
            *_ESTIMATE,
            ColumnSpec(
                "sd", "real", "The posterior's standard deviation, if the reader gives one."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "log_mismatches": TableSpec(
        "What a game's logs and its simulator did not share when they were read.",
        (
            RUN,
            ColumnSpec("part", "text", "Such as `option`, `kind` or `state column`."),
            ColumnSpec("only_in_logs", "texts", "Up to 8 of them."),
            ColumnSpec("only_in_simulator", "texts", "Up to 8 of them."),
            ColumnSpec("note", "text", "The same in words."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN, _QUOTES_CELLS),
    ),
    "model_fits": TableSpec(
        "How well each model predicted each person. Losses are sums of -ln(probability).",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            ColumnSpec(
                "decisions", "long", "Those with more than one option. NULL for `tendencies`."
            ),
            ColumnSpec(
                "loss",
                "real",
                "Over all of them, with a share of the price of the population's parameters.",
            ),
            ColumnSpec("chance_loss", "real", "The same for a uniform guess."),
            ColumnSpec(
                "held_out", "long", "Those of them in the last third of the person's record."
            ),
            ColumnSpec("held_out_loss", "real", "Over those, each predicted from those before it."),
            ColumnSpec("converged", "bool"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "player_checks": TableSpec(
        "For each model and person, the one-step-ahead check that fails worst.",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            ColumnSpec("statistic", "text"),
            ColumnSpec("p", "real", "Its p-value, times the number of statistics."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "check_methods": TableSpec(
        "How each model's `behaviour_counts` were made.",
        (RUN, _POLICY, ColumnSpec("method", "text", "As in `model_checks`.")),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "behaviour_counts": TableSpec(
        "How often people did each thing, and how often a model expects it.",
        (
            RUN,
            _POLICY,
            ColumnSpec("statistic", "text"),
            ColumnSpec("position", "long", "Orders the statistics."),
            ColumnSpec("chances", "long", "Decisions at which it could go either way."),
            ColumnSpec("done", "long", "Those at which people did it."),
            ColumnSpec("expected", "real", "The mean of that count under the model."),
            ColumnSpec("variance", "real", "Its variance."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
