"""What flows may give to Prefect, without a server."""

import os
import re
from pathlib import Path

import pytest

from flows import scheduled
from flows.orchestration.artifacts import LABELS
from flows.registry import known_experiments
from infra.errors import PlaytellError
from sim.lab import Job

_NUMBER = re.compile(r"DOUBLE|FLOAT|BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")


def test_only_tables_with_text_from_logs_are_kept_from_prefect(blank_workspace):
    """If a new table fails this, add its columns to `LABELS`, or itself here if they can hold a name."""
    kept_back = {
        name
        for experiment in known_experiments().values()
        for name, query in experiment.tables.items()
        for column in blank_workspace.rows(f"DESCRIBE {query}", ["run"])
        if column["column_name"] not in LABELS and not _NUMBER.fullmatch(column["column_type"])
    }
    assert kept_back == {
        *("players", "changes", "reliability", "audit-logs", "shifts"),
        *("components", "parameters", "predictors", "hardest-levels"),
        *("relations", "arms", "outcome-changes", "model-recovery"),
        *("pairs", "sandbagging"),
    }


@pytest.mark.parametrize("workspace", ["", "data", "~/data", "s3://bucket/data"])
@pytest.mark.parametrize(
    "name", ["admission", "reading", "adaptation", "audit", "compaction", "experiment"]
)
def test_every_deployment_refuses_a_workspace_that_is_not_an_absolute_path(
    name, workspace, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    more = {"name": "simulate"} if name == "experiment" else {}
    with pytest.raises(PlaytellError, match="must be an absolute path"):
        getattr(scheduled, name).fn(Job(workspace=workspace), **more)
    assert list(tmp_path.iterdir()) == []


def test_tests_read_no_developers_profile():
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    assert not settings.api.url
    assert (
        settings.profiles_path.parent
        == Path(os.environ["PREFECT_HOME"])
        != Path.home() / ".prefect"
    )
