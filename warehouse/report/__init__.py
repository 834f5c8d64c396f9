"""The report: one HTML file that opens offline, with the query behind every figure."""

from warehouse.report.page import render_report
from warehouse.report.parts import Extras, Film

__all__ = ["Extras", "Film", "render_report"]
