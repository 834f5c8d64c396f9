"""What `relate` found."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted, listed

_MOST_NAMED = 5
_CORRELATION = with_interval("correlation", "+.2f", "")
_AMONG_PREDICTED = with_interval("predicted_correlation", "+.2f", "predicted_")
_SETTINGS = """
    SELECT from_json(json_extract(settings, '$.adjust'), '["VARCHAR"]') AS covariates,
           (SELECT bool_and(is_predicted) FROM related_values WHERE run_id = $1) AS are_all_predicted
    FROM run_starts WHERE run_id = $1"""


def variable_name(row: Row) -> str:
    if row["category"] is None:
        return row["variable"]
    return f"{row['variable']} “{row['category']}” against “{row['baseline']}”"


def settings_of(workspace: Workspace, run_id: str) -> Row:
    return workspace.rows(_SETTINGS, [run_id])[0]


def _of_refit(row: Row) -> Iterator[str]:
    """Whether a relation depends on the people whom the model does not predict."""
    if row["predicted_players"] is None:
        return
    others = counted(row["players"] - row["predicted_players"], "person", "people")
    if row["clear"] and row["predicted_clear"]:
        template = (
            f"That does not depend on the {others} whom the model does not predict: without them it is "
            f"{_AMONG_PREDICTED}."
        )
    elif row["clear"]:
        template = (
            f"That rests on the {others} whom the model does not predict: "
            f"without them it is {_AMONG_PREDICTED}, which is not clear."
        )
    elif row["predicted_clear"]:
        template = (
            f"That depends on the {others} whom the model does not predict: "
            f"without them it is {_AMONG_PREDICTED}, which is clear."
        )
    else:
        template = (
            f"Without the {others} whom the model does not predict, it is {_AMONG_PREDICTED}."
        )
    yield fill(template, row)


def _of_relation(row: Row) -> str:
    verb = "goes with" if row["clear"] else "is not shown to go with"
    template = f"The trait {{trait}} {verb} {{name}}: the correlation is {_CORRELATION} among {{players}} people."
    if not row["clear"] and row["lo"] * row["hi"] > 0:
        template += " That interval leaves out zero, but does not allow for the number of relations looked at."
    return " ".join([fill(template, row | {"name": variable_name(row)}), *_of_refit(row)])


def _of_checking(rows: Rows, are_all_predicted: bool | None) -> Iterator[str]:
    if are_all_predicted:
        yield "The model predicts everyone's choices better than chance, and nobody fails its check of fit."
    elif all(row["predicted_players"] is None for row in rows):
        yield "There was no refit without careless players. If you can tell who they are, leave them out with --where."


def _of_confounder(workspace: Workspace, run_id: str, rows: Rows) -> Iterator[str]:
    """Careless people can play well enough to be predicted, so the table of people may tell more than the model."""
    clear = [(row["trait"], row["variable"], row["category"]) for row in rows if row["clear"]]
    screened = (
        workspace.rows("FROM _relation_confounders WHERE run_id = ?", [run_id]) if clear else []
    )
    by_relation = {(row["trait"], row["variable"], row["category"]): row for row in screened}
    for key in [key for key in clear if key in by_relation][:1]:
        yield fill(
            "Warning: {confounder} may account for this. With it held fixed, the plain correlation of {trait} with "
            "{variable} goes from {plain:+.2f} to {partial:+.2f}. Give it to --adjust or --where to find out.",
            by_relation[key],
        )


def of_relations(workspace: Workspace, run_id: str) -> list[str]:
    """From a `relation` run. If nothing is clear, it gives the nearest."""
    rows = workspace.rows("FROM relations WHERE run_id = ? ORDER BY p, trait, variable", [run_id])
    settings = settings_of(workspace, run_id)
    notable = [row for row in rows if row["clear"] or row["predicted_clear"]]
    sentences = [_of_relation(row) for row in notable[:_MOST_NAMED] or rows[:1]]
    sentences += _of_confounder(workspace, run_id, rows)
    clear = sum(row["clear"] for row in rows)
    verdict = f"{clear} {'is' if clear == 1 else 'are'}" if clear else "none is"
    held = (
        f" The correlations are adjusted for {listed(settings['covariates'])}."
        if settings["covariates"]
        else ""
    )
    sentences.append(
        f"Of the {counted(len(rows), 'relation')} looked at, {verdict} clear after a Bonferroni correction. "
        f"The intervals are 95% credible intervals.{held}"
    )
    return [*sentences, *_of_checking(rows, settings["are_all_predicted"])]
