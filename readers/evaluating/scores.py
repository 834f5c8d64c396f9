"""Each player's mean score on each level in each regime, from evaluations or from any other log of attempts."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from infra.errors import PlaytellError
from readers.inputs.cohorts import is_of_models
from readers.skill.attempts import require_attempts
from warehouse import Workspace
from warehouse.report.wording.phrases import listed

TOPIC = "topic"  # as --cluster
_MOST_NAMED = 20
# $2 is the scorer, and $3 the path of the cluster's key in the metadata. Scores in other units are never averaged
# with shares of a win, so a task that has them is left out if there is any other.
_OF_EVALUATIONS = """
    WITH scored AS (
        SELECT *, if($2::TEXT IS NULL, score, scores[$2::TEXT]) AS value,
               bool_and(value BETWEEN 0 AND 1) OVER (PARTITION BY task) AS is_share
        FROM eval_samples WHERE game = $1 AND value IS NOT NULL
    )
    SELECT player_id, regime, level, min(topic) AS topic, count(*) AS epochs, avg(value) AS score,
           min(if($3::TEXT IS NULL, cluster, json_extract_string(metadata, $3::TEXT))) AS cluster,
           flatten(list(list_distinct(tools))) AS tools
    FROM scored WHERE is_share = (SELECT bool_or(is_share) FROM scored) GROUP BY player_id, regime, level"""
_OF_ATTEMPTS = """
    SELECT player_id, sessions.regime, attempts.level, min(topic) AS topic, sum(attempts)::BIGINT AS epochs,
           sum(wins) / epochs AS score, NULL::TEXT AS cluster, []::TEXT[] AS tools
    FROM attempts JOIN sessions USING (session_id, game) WHERE game = $1 GROUP BY ALL"""
# A level has one topic and one cluster, whoever attempted it.
_SHARED = """
    SELECT * REPLACE (min(topic) OVER own AS topic, coalesce(min({cluster}) OVER own, level) AS cluster)
    FROM ({scores}) WINDOW own AS (PARTITION BY level) ORDER BY player_id, regime, level"""


def _known(workspace: Workspace, game: str, names: str) -> str:
    sql = f"SELECT DISTINCT unnest({names}) AS name FROM eval_samples WHERE game = ? ORDER BY 1"
    return listed([row["name"] for row in workspace.rows(sql, [game])], _MOST_NAMED) or "none"


def load_scores(
    workspace: Workspace, game: str, scorer: str | None = None, cluster: str | None = None
) -> pa.Table:
    """The columns are player_id, regime, level, topic, cluster, epochs, score and tools.

    `tools` names each tool once for each epoch that called it.
    """
    column = TOPIC if cluster == TOPIC else "cluster"
    if not is_of_models(workspace, game):
        require_attempts(workspace, game)
        if scorer or cluster not in (None, TOPIC):
            raise PlaytellError(
                f"{game} has no scorers or metadata. Its levels can be clustered only by topic."
            )
        return workspace.arrow(_SHARED.format(cluster=column, scores=_OF_ATTEMPTS), [game])
    path = f"$.{json.dumps(cluster, ensure_ascii=False)}" if cluster not in (None, TOPIC) else None
    scores = workspace.arrow(
        _SHARED.format(cluster=column, scores=_OF_EVALUATIONS), [game, scorer, path]
    )
    if not len(scores):
        which = f" by {scorer!r}" if scorer else ""
        scorers = _known(workspace, game, "map_keys(scores)")
        raise PlaytellError(f"Nothing in {game} was scored{which}. Its scorers are: {scorers}.")
    if path and pc.all(pc.equal(scores["cluster"], scores["level"])).as_py():
        keys = _known(workspace, game, "json_keys(metadata)")
        raise PlaytellError(
            f"No sample of {game} has {cluster!r} in its metadata. They have: {keys}."
        )
    return scores


def check_named(kind: str, named: list[str], present: list[str]) -> None:
    for name in named:
        if name not in present:
            known = listed(present, _MOST_NAMED) or "none"
            raise PlaytellError(
                f"There is no {kind} {name[:80]!r} with scores. There are: {known}."
            )
