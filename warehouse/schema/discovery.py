"""The search for a model of a log's choices, and the tests of what it found."""

from warehouse.schema.columns import RUN, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, POOLED

_COMPONENT = ColumnSpec("component", "text", "The component's name.")
_PARAMETER = ColumnSpec("parameter", "text", "The parameter's name in the written file.")
_POSITION = ColumnSpec("position", "long", "The order in which to show the rows, from 0.")
_STANDARD_ERROR = ColumnSpec("standard_error", "real", "The standard error of `gain`, over people.")


def _of_finished_run(about: str, *columns: ColumnSpec) -> TableSpec:
    return TableSpec(about, (RUN, *columns), owner="run_finishes", belongs=(POOLED,))


TABLES = {
    "discovery_steps": TableSpec(
        "Every change that a search for a model tried. Each step is stored as it ends, so that a killed search "
        "can resume. `discovery_path` shows the finished searches.",
        (
            RUN,
            ColumnSpec("step", "long", "The number of the step, from 1."),
            _POSITION,
            ColumnSpec("action", "text", "`add`, `remove`, `simplify` or `make constant`."),
            ColumnSpec("target", "text", "The component, or for `make constant` the parameter."),
            ColumnSpec("partner", "text", "A component that was added with it, or empty text."),
            ColumnSpec(
                "gain",
                "real",
                "The cross-validated log-likelihood of the larger model minus that of the smaller, in nats. It is "
                "NULL if the change was only screened.",
            ),
            _STANDARD_ERROR,
            ColumnSpec("needed", "real", "The least gain that would have been clear."),
            ColumnSpec("accepted", "bool", "Whether the change was made."),
            ColumnSpec(
                "split_half",
                "real",
                "For `make constant`, Spearman's rho between people's estimates from their odd and their even "
                "sessions. It is NULL if too few people have several.",
            ),
        ),
        key=("run_id", "step", "position"),
        belongs=(POOLED,),
    ),
    "discovery_searches": _of_finished_run(
        "One row per finished search for a model. `discoveries` sums it up.",
        ColumnSpec("players", "long", "The number of people whom the search used."),
        ColumnSpec("decisions", "long", "Their decisions that had more than one option."),
        ColumnSpec("library_size", "long", "The number of components that suited the log."),
        ColumnSpec(
            "complete", "bool", "Whether it stopped adding components before its time ran out."
        ),
        ColumnSpec(
            "tested_across_sessions",
            "bool",
            "Whether enough people had several sessions to tell a trait from a session effect.",
        ),
        ColumnSpec(
            "carry_over_gain",
            "real",
            "What the model would gain, in nats, if its memories went on from one session to the next. It is NULL "
            "if it has none, or if too few people have several sessions.",
        ),
        ColumnSpec("carry_over_needed", "real", "The least such gain that would be clear."),
        ColumnSpec(
            "likelihood_difference",
            "real",
            "The most that the written file's log-likelihood differed from the search's, in nats a decision.",
        ),
        ColumnSpec("source", "text", "The written file. It is NULL if the model has no trait."),
    ),
    "discovery_components": _of_finished_run(
        "The components of each discovered model. `discovered_components` adds what each is worth.",
        _POSITION,
        _COMPONENT,
        ColumnSpec("about", "text", "What it does, in words."),
        ColumnSpec("equation", "text", "What it does to w(a), the weight of the option a."),
        ColumnSpec("citation", "text", "Where it comes from."),
    ),
    "discovery_parameters": _of_finished_run(
        "The fitted population of each discovered model. `discovered_parameters` adds what each is worth.",
        _POSITION,
        _PARAMETER,
        _COMPONENT,
        ColumnSpec("about", "text", "What a person who is high in it does."),
        ColumnSpec("is_trait", "bool", "Whether people differ in it. If not, it is a constant."),
        ColumnSpec("median", "real", "Its median in the population, or the constant's value."),
        ColumnSpec("population_lo", "real", "Its 5th percentile in the population."),
        ColumnSpec("population_hi", "real", "Its 95th percentile in the population."),
    ),
    "discovery_recovery_trials": _of_finished_run(
        "The simulated people of a discovered model's parameter recovery: one row per person and trait.",
        _PARAMETER,
        ColumnSpec("truth", "real", "The true value of the trait."),
        ColumnSpec("estimate", "real"),
    ),
    "discovery_losses": TableSpec(
        "How well each predictor did on each person who took no part in a search. `discovery_log_loss` sums it up.",
        (
            RUN,
            ColumnSpec("player_id", "text"),
            ColumnSpec("role", "text", "`discovered`, `chance`, `ceiling` or `rival`."),
            ColumnSpec(
                "predictor", "text", "Its name. A rival's is that of its file and its model."
            ),
            ColumnSpec(
                "decisions", "long", "The person's decisions that had more than one option."
            ),
            ColumnSpec(
                "loss",
                "real",
                "The sum of -ln(the probability given to what was chosen), each predicted from the person's earlier "
                "decisions.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "discovery_behaviours": _of_finished_run(
        "How often the people who took no part in a search showed each behaviour, and how often the discovered "
        "model expects it. `discovery_checks` compares the two.",
        ColumnSpec("statistic", "text"),
        _POSITION,
        ColumnSpec(
            "chances", "long", "The number of decisions at which it was possible but not forced."
        ),
        ColumnSpec("done", "long", "The number of those decisions at which people showed it."),
        ColumnSpec("expected", "real", "The mean of that count under the model."),
        ColumnSpec("variance", "real", "The variance of that count under the model."),
    ),
    "discovery_additions": _of_finished_run(
        "The components of a discovered model that clearly help when they are added to one of the user's own.",
        ColumnSpec("rival", "text", "The user's model, as in `discovery_log_loss.predictor`."),
        _COMPONENT,
        ColumnSpec("builds_on", "text", "The other components that it needs, or empty text."),
        ColumnSpec("gain", "real", "The cross-validated log-likelihood that it adds, in nats."),
        _STANDARD_ERROR,
    ),
}
