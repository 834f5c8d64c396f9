"""What every group of `Project`'s methods shares."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from flows.api.options import JobArguments
from flows.events import catch_up
from infra.errors import PlaytellError
from warehouse.folder import WorkspaceFolder
from warehouse.query.results import Result

if TYPE_CHECKING:
    from infra.llm.options import ModelOptions
    from sim.lab import Lab
    from warehouse import Workspace


class WorkspaceCommands:
    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        from infra.settings import workspace_path

        self._path = workspace_path(workspace)

    def __repr__(self) -> str:
        return f"playtell.open({str(self._path)!r})"

    @property
    def path(self) -> Path:
        """The workspace's folder. It is made when something is first written."""
        return self._path

    def _existing(self) -> "Workspace":
        """Open the workspace. If it has been moved and can be written, mend its catalog first."""
        from warehouse import Workspace
        from warehouse.storage.catalog_file import is_current

        catch_up(self._path)
        workspace = Workspace(self._path)
        if not is_current(WorkspaceFolder(self._path)):
            from warehouse.storage.landing import Writer

            with contextlib.suppress(PlaytellError):
                Writer(self._path)
        return workspace

    def _lab(
        self, job: JobArguments, model: "ModelOptions | None" = None
    ) -> "contextlib.AbstractContextManager[Lab]":
        from flows.games import open_lab

        return open_lab(job.to_job(self._path, model))

    def _run(
        self,
        experiment: str,
        job: JobArguments,
        model: "ModelOptions | None" = None,
        /,
        **step_arguments: object,
    ) -> Result:
        """Run one experiment in a lab of its own, and return its tables and findings."""
        from flows.registry import experiment_named
        from flows.results import result_of

        declared = experiment_named(experiment)
        with self._lab(job, model) as lab:
            runs = declared.run(lab, **step_arguments)
        return result_of(lab.workspace, runs)
