"""Immutable Parquet facts behind SQL views."""

from warehouse.workspace import Workspace

__all__ = ["Workspace"]
