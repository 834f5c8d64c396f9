"""People read from all their sessions, and the checks on those readings."""

from warehouse.schema.columns import GAME, READER_ID, RUN, SESSION, SPLIT, TRAIT, Column, Table
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED, Link

_PLAYER, _POLICY = Column("player_id", "text"), Column("policy", "text")
_ESTIMATE = tuple(Column(name, "real") for name in ("estimate", "lo", "hi"))
# An option or a value that only the logs have may be one person's alone. A column's name is nobody's.
_QUOTES_CELLS = Link(
    "pooled run",
    "CASE WHEN len(only_in_logs) > 0 AND part SIMILAR TO 'kind|option|.* value' THEN run_id END",
)

TABLES = {
    "player_readings": Table(
        "One row per run, reader, person and trait, from readers that take a person's sessions together.",
        (
            RUN,
            GAME,
            _PLAYER,
            READER_ID,
            SPLIT,
            TRAIT,
            Column("sessions", "long", "The sessions that were read."),
            *_ESTIMATE,
            Column("converged", "bool"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "session_draws": Table(
        "Posterior draws of each imported session's traits, read without its player's other sessions.",
        (
            RUN,
            SESSION,
            READER_ID,
            Column("traits", "texts", "The traits, in order."),
            Column(
                "draws", "reals", "On the normal scale: all traits of the first draw, and so on."
            ),
            Column("log_priors", "reals", "Each draw's log-density under the prior that was used."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "population_parameters": Table(
        "Posterior draws of each fitted population, on the normal scale: a row per draw and pair of traits.",
        (
            RUN,
            READER_ID,
            Column("draw", "long", "Numbers the run's draws."),
            TRAIT,
            Column("other_trait", "text", "The second of the pair."),
            Column("mean", "real", "The mean of `trait`."),
            Column("covariance", "real", "Of the two traits, between players."),
            Column(
                "session_sd", "real", "Of `trait`, between a player's sessions. 0 if not modelled."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "population_draws": Table(
        "The same draws in each trait's own units.",
        (
            RUN,
            READER_ID,
            TRAIT,
            Column("mean", "real", "The trait's mean in that population."),
            Column("spread", "real", "Its standard deviation between players."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "recovery_trials": Table(
        "Simulated players, and what a reader made of each. `recoverability` sums them up.",
        (
            RUN,
            READER_ID,
            SPLIT,
            Column("player", "long", "Numbers the run's players."),
            TRAIT,
            Column("decisions", "long", "How many the reader saw."),
            Column("truth", "real", "The player's setting."),
            *_ESTIMATE,
            Column("sd", "real", "The posterior's standard deviation, if the reader gives one."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "log_mismatches": Table(
        "What a game's logs and its simulator did not share when they were read.",
        (
            RUN,
            Column("part", "text", "Such as `option`, `kind` or `state column`."),
            Column("only_in_logs", "texts", "Up to 8 of them."),
            Column("only_in_simulator", "texts", "Up to 8 of them."),
            Column("note", "text", "The same in words."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN, _QUOTES_CELLS),
    ),
    "model_fits": Table(
        "How well each model predicted each person. Losses are sums of -ln(probability).",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            Column("decisions", "long", "Those with more than one option. NULL for `tendencies`."),
            Column(
                "loss",
                "real",
                "Over all of them, with a share of the price of the population's parameters.",
            ),
            Column("chance_loss", "real", "The same for a uniform guess."),
            Column("held_out", "long", "Those of them in the last third of the person's record."),
            Column("held_out_loss", "real", "Over those, each predicted from those before it."),
            Column("converged", "bool"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "player_checks": Table(
        "For each model and person, the one-step-ahead check that fails worst.",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            Column("statistic", "text"),
            Column("p", "real", "Its p-value, times the number of statistics."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "check_methods": Table(
        "How each model's `behaviour_counts` were made.",
        (RUN, _POLICY, Column("method", "text", "As in `model_checks`.")),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "behaviour_counts": Table(
        "How often people did each thing, and how often a model expects it.",
        (
            RUN,
            _POLICY,
            Column("statistic", "text"),
            Column("position", "long", "Orders the statistics."),
            Column("chances", "long", "Decisions at which it could go either way."),
            Column("done", "long", "Those at which people did it."),
            Column("expected", "real", "The mean of that count under the model."),
            Column("variance", "real", "Its variance."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
