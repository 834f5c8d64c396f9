"""What every group of `Project`'s methods shares."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flows.api.options import lab_of
from infra.errors import PlaytellError
from warehouse.query.results import Result

if TYPE_CHECKING:
    from infra.llm.options import ModelOptions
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
        """The workspace, with its catalog mended if it has been moved and can be written."""
        from warehouse import Workspace
        from warehouse.folder import WorkspaceFolder
        from warehouse.storage.catalog_file import is_current

        workspace = Workspace(self._path)
        if not is_current(WorkspaceFolder(self._path)):
            from warehouse.storage.landing import Writer

            with contextlib.suppress(PlaytellError):
                Writer(self._path)
        return workspace

    def _run(
        self,
        experiment: str,
        job: Mapping[str, Any],
        model: "ModelOptions | None" = None,
        /,
        **options: Any,
    ) -> Result:
        from flows.registry import experiment_named
        from flows.results import result_of

        declared = experiment_named(experiment)
        with lab_of(self._path, job, model=model) as lab:
            runs = declared.run(lab, **options)
        return result_of(lab.workspace, runs)
