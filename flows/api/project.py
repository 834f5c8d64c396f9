"""The object that `playtell.open` gives."""

import os

from flows.api.analysis import AnalysisCommands
from flows.api.audits import AuditCommands
from flows.api.data import DataCommands
from flows.api.discovery import DiscoveryCommands
from flows.api.experiments import ExperimentCommands
from flows.api.levels import LevelCommands
from flows.api.reading import ReadingCommands
from flows.api.upkeep import UpkeepCommands


class Project(
    DataCommands,
    DiscoveryCommands,
    AnalysisCommands,
    ReadingCommands,
    ExperimentCommands,
    LevelCommands,
    AuditCommands,
    UpkeepCommands,
):
    """A workspace, with a method for each command. Each takes that command's options as keywords."""


def open(workspace: str | os.PathLike[str] | None = None) -> Project:
    """Give the commands for a workspace. Nothing is written or started until one needs it.

    Args:
        workspace: Its folder. By default `PLAYTELL_WORKSPACE`, else the setting, else `./playtell-data`.
    """
    return Project(workspace)
