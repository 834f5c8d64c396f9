"""The audit of a log: players whose covert sessions differ from their overt ones."""

from warehouse.report.findings.log_audit import NOT_PROOF, of_log_audit
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Section
from warehouse.report.page.charts import Ranges, marks

_MOST_DISCREPANCIES = 12


def add_audit(results: GameResults, section: Section) -> None:
    if "audit-logs" not in results.runs:
        return
    sentences = of_log_audit(results.workspace, results.runs["audit-logs"])
    first, *rest = sentences or ["Nobody played in both regimes."]
    section.findings += [f"In “{results.game}”, {first[0].lower()}{first[1:]}", *rest]
    query = results.query(f"""
        FROM regime_discrepancies WHERE {results.in_run("audit-logs")}
        ORDER BY p, abs(gap) DESC, player_id, measure LIMIT {_MOST_DISCREPANCIES}""")
    gaps = marks(query.rows, "{player_id}, {measure}", "gap", warn="flagged")
    section.add_figure(
        f"The largest discrepancies in “{results.game}”",
        "Each dot is a player's covert rate less their overt one, in percentage points, with its own "
        "95% confidence interval. A flag, in orange, is stricter: it has a Bonferroni correction for "
        f"the player's measures. {NOT_PROOF}",
        query,
        charts=[Ranges(gaps, form="+.0pt", reference=0)],
    )
