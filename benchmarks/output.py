"""Printing a benchmark's rows as a table."""

from warehouse.query.results import Result, Table


def show(rows):
    print(Result(Table(rows)), end="\n\n")
