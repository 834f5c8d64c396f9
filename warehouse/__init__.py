"""Storing and querying: immutable Parquet facts behind SQL views.

schema/    the stored tables and their columns
games/     how a game describes itself and its traits
folder     the layout of a workspace on disk
storage/   writing: batches, commits, runs and the migration
query/     reading: the catalog of views, queries and their results
views/     the SQL that computes every statistic, one view to a file
logs/      importing users' decision logs
names      how the names of columns, players and options are matched
upkeep/    compacting, forgetting, exporting and checking a workspace
report/    the HTML report
"""

from warehouse.query.workspace import Workspace

__all__ = ["Workspace"]
