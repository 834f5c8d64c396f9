"""The object that `playtell.open` gives."""

import os

from flows.api.audits import Audits
from flows.api.data import Data
from flows.api.experiments import Experiments
from flows.api.levels import Levels
from flows.api.reading import Reading
from flows.api.upkeep import Upkeep


class Project(Data, Reading, Experiments, Levels, Audits, Upkeep):
    """A workspace, with a method for each command. Each takes that command's options as keywords."""


def open(workspace: str | os.PathLike[str] | None = None) -> Project:
    """Give the commands for a workspace. Nothing is written or started until one needs it.

    Args:
        workspace: Its folder. By default `PLAYTELL_WORKSPACE`, else the setting, else `./playtell-data`.
    """
    return Project(workspace)
