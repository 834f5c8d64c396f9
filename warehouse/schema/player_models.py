"""Tables of the hierarchical model's fits, and of the checks on them."""

from warehouse.schema.columns import (
    GAME,
    READER_ID,
    RUN,
    SEQ,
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
        "One row per run, reader, person and trait, from the readers that fit all of a person's sessions "
        "together.",
        (
            RUN,
            GAME,
            _PLAYER,
            READER_ID,
            SPLIT,
            TRAIT,
            ColumnSpec("sessions", "long", "The number of sessions that were read."),
            *_ESTIMATE,
            ColumnSpec("converged", "bool"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "session_draws": TableSpec(
        "Posterior draws of the traits in each imported session, from that session alone.",
        (
            RUN,
            SESSION,
            READER_ID,
            ColumnSpec("traits", "texts", "The traits, in order."),
            ColumnSpec(
                "draws",
                "reals",
                "The draws on the normal scale: all traits of the first draw, then all of the second, and so on.",
            ),
            ColumnSpec(
                "log_priors",
                "reals",
                "Each draw's log density under the prior that it was sampled with.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "player_draws": TableSpec(
        "Posterior draws of each person's traits. A person's lists are joint draws, in the same order.",
        (
            RUN,
            GAME,
            _PLAYER,
            READER_ID,
            TRAIT,
            ColumnSpec("draws", "reals", "The draws, in the trait's own units."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "latent_readings": TableSpec(
        "What a `Player`'s `latents` gave after each imported decision. `latents` has the current rows.",
        (RUN, SESSION, SEQ, READER_ID, ColumnSpec("latent", "text"), *_ESTIMATE),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "condition_draws": TableSpec(
        "Posterior draws of the population's mean in two conditions, for each trait that differs by condition.",
        (
            RUN,
            READER_ID,
            TRAIT,
            ColumnSpec(
                "before", "real", "The mean in the first condition, in the trait's own units."
            ),
            ColumnSpec("after", "real", "The mean in this trait's condition."),
            ColumnSpec(
                "shift", "real", "The difference between the two means on the normal scale."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "result_fits": TableSpec(
        "How well each model that has a `log_density` predicted each person's results, given their choices.",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            ColumnSpec("results", "long", "The number of results that have a density."),
            ColumnSpec("loss", "real", "Minus the logarithm of their joint density."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "own_check_means": TableSpec(
        "The mean over sessions of each of a plug-in's `CHECKS`, for the people and under a model.",
        (
            RUN,
            _POLICY,
            ColumnSpec("statistic", "text", "The check's name."),
            ColumnSpec("position", "long", "The order in which to show the statistics."),
            ColumnSpec("sessions", "long", "The number of real sessions that gave a value."),
            ColumnSpec("observed", "real", "The people's mean."),
            ColumnSpec("expected", "real", "Its posterior predictive mean."),
            ColumnSpec("sd", "real", "Its posterior predictive standard deviation."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "recovered_models": TableSpec(
        "How each model fared in each simulated study of `plan --models`.",
        (
            RUN,
            ColumnSpec("simulated", "text", "The model that played."),
            ColumnSpec("study", "long", "The number of the study."),
            _POLICY,
            ColumnSpec("log_evidence", "real", "The log marginal likelihood under `policy`."),
            ColumnSpec(
                "players_likeliest", "long", "The players whose record is most probable under it."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "planned_records": TableSpec(
        "How well each trait was read from simulated records of each length, in `plan`.",
        (
            RUN,
            ColumnSpec("trials", "long", "The number of decisions in a record."),
            TRAIT,
            ColumnSpec(
                "recovery", "real", "The correlation of the estimates with the true values."
            ),
            ColumnSpec(
                "reliability",
                "real",
                "What one person is worth to `relate`, as a share of one whose traits are known exactly.",
            ),
            ColumnSpec("reliability_lo", "real", "The lower end of its 95% bootstrap interval."),
            ColumnSpec("reliability_hi", "real", "The upper end of that interval."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "population_parameters": TableSpec(
        "Posterior draws of each hierarchical model's population parameters, on the normal scale. There is "
        "one row per draw and pair of traits.",
        (
            RUN,
            READER_ID,
            ColumnSpec("draw", "long", "The number of the draw within the run."),
            TRAIT,
            ColumnSpec("other_trait", "text", "The second trait of the pair."),
            ColumnSpec("mean", "real", "The population mean of `trait`."),
            ColumnSpec("covariance", "real", "The covariance of the two traits between players."),
            ColumnSpec(
                "session_sd",
                "real",
                "The standard deviation of the session effects on `trait`. It is 0 if they are not modelled.",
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
            ColumnSpec(
                "effective_draws",
                "real",
                "The least effective sample size of any parameter. NULL if there was too little to fit.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "redundant_traits": TableSpec(
        "The traits that no amount of play like the log's could tell apart, such as two that act only as their "
        "product. They have no population, and people are read under their priors.",
        (RUN, READER_ID, TRAIT),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "population_draws": TableSpec(
        "Posterior draws of each fitted population's mean and standard deviation, in each trait's own units.",
        (
            RUN,
            READER_ID,
            TRAIT,
            ColumnSpec("mean", "real", "The population mean of the trait."),
            ColumnSpec("spread", "real", "The standard deviation of the trait between players."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "recovery_trials": TableSpec(
        "The simulated players of a parameter recovery, with a reader's estimate of each trait. "
        "`recoverability` summarises them.",
        (
            RUN,
            READER_ID,
            SPLIT,
            ColumnSpec("player", "long", "The number of the player within the run."),
            TRAIT,
            ColumnSpec("decisions", "long", "The number of decisions that the reader saw."),
            ColumnSpec("truth", "real", "The true value of the trait."),
            *_ESTIMATE,
            ColumnSpec("sd", "real", "The posterior standard deviation, if the reader gives one."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "log_mismatches": TableSpec(
        "The differences between a game's logs and its simulator, at the time that the logs were read.",
        (
            RUN,
            ColumnSpec("part", "text", "What differs, such as `option`, `kind` or `state column`."),
            ColumnSpec("only_in_logs", "texts", "Up to 8 of the names that only the logs have."),
            ColumnSpec(
                "only_in_simulator", "texts", "Up to 8 of the names that only the simulator has."
            ),
            ColumnSpec("note", "text", "The difference, in words."),
        ),
        owner="run_finishes",
        belongs=(OF_RUN, _QUOTES_CELLS),
    ),
    "model_fits": TableSpec(
        "How well each model predicted each person. A loss is a sum of -ln(the probability given to what was "
        "chosen).",
        (
            RUN,
            GAME,
            _PLAYER,
            _POLICY,
            ColumnSpec(
                "decisions",
                "long",
                "The number of decisions with more than one option. It is NULL for `tendencies`.",
            ),
            ColumnSpec(
                "loss",
                "real",
                "The loss over all those decisions, plus the person's share of the penalty for the population's "
                "parameters.",
            ),
            ColumnSpec(
                "chance_loss", "real", "The loss of a uniform guess over the same decisions."
            ),
            ColumnSpec(
                "held_out",
                "long",
                "The number of those decisions that are in the last third of the person's record.",
            ),
            ColumnSpec(
                "held_out_loss",
                "real",
                "The loss over the held-out decisions, each predicted from the decisions before it.",
            ),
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
            ColumnSpec(
                "p",
                "real",
                "The check's p-value, multiplied by the number of statistics (Bonferroni).",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "check_methods": TableSpec(
        "The method by which each model's `behaviour_counts` were computed.",
        (
            RUN,
            _POLICY,
            ColumnSpec(
                "method",
                "text",
                "`posterior predictive` or `one step ahead`, as in `model_checks`.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "behaviour_counts": TableSpec(
        "How often people showed each behaviour, and how often a model expects it. `model_checks` compares "
        "the two.",
        (
            RUN,
            _POLICY,
            ColumnSpec("statistic", "text"),
            ColumnSpec("position", "long", "The order in which to show the statistics."),
            ColumnSpec(
                "chances",
                "long",
                "The number of decisions at which the behaviour was possible but not forced.",
            ),
            ColumnSpec("done", "long", "The number of those decisions at which people showed it."),
            ColumnSpec("expected", "real", "The mean of that count under the model."),
            ColumnSpec("variance", "real", "The variance of that count under the model."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
