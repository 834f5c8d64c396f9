"""The report: one HTML file that opens offline, with the query behind every figure."""
