"""Immutable Parquet facts behind SQL views."""

from warehouse.query.workspace import Workspace

__all__ = ["Workspace"]
