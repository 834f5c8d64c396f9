"""The report: one HTML file that opens offline, with the query and the run behind every figure.

Nothing here computes a statistic or decides a verdict. The views in `warehouse/views/report` do,
so that a sentence and the table under it are made from the same rows.
"""
