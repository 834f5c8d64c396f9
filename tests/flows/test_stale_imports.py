"""A game changes while the process holds a package or a library that its plug-in uses."""

import importlib
import json
import shutil
import sys
from unittest import mock

import pytest

import playtell
from adaptation import serving
from flows.games import simulator_for
from infra.errors import PlaytellError
from sim.plugin import freshness
from tests.flows.test_changed_builds import DIAL, GAME, READS_BALANCE, Studio

IMPORTS = "from arena_rules import BALANCE\n"
READS_ONCE = "import arena_rules\nBALANCE = arena_rules.balance()\n"
CACHES_BALANCE = """
import functools, json, pathlib

@functools.cache
def balance():
    return json.loads(pathlib.Path(__file__).with_name("balance.json").read_text())
"""
RESTART = "Restart Python"


class Installed(Studio):
    """The balance file belongs to a package on the path."""

    def __init__(self, folder, workspace):
        super().__init__(folder, workspace)
        self.site = folder / "site"
        self.site.mkdir()
        (self.site / "arena_rules.py").write_text(READS_BALANCE)
        self.balance()

    def balance(self, **values):
        (self.site / "balance.json").write_text(json.dumps(values))

    def version(self):
        return simulator_for(str(self.file), self.workspace.path).game.version


@pytest.fixture
def studio(tmp_path, writer, monkeypatch):
    studio = Installed(tmp_path / "game", writer.workspace)
    monkeypatch.syspath_prepend(studio.site)
    yield studio
    sys.modules.pop("arena_rules", None)


@pytest.fixture
def fresh_loads():
    with mock.patch.object(freshness, "_fresh_load", wraps=freshness._fresh_load) as counted:
        yield counted


@pytest.mark.drill
def test_a_changed_package_is_refused_until_a_restart_and_an_unchanged_one_is_checked_once(
    studio, fresh_loads
):
    studio.file.write_text(IMPORTS + GAME)
    first = studio.used()
    assert (studio.used(), fresh_loads.call_count) == (first, 1)
    studio.balance(b=0)
    with pytest.raises(PlaytellError, match=RESTART):
        playtell.open(studio.workspace.path).admit(game=studio.file, preset="quick")
    del sys.modules["arena_rules"]
    assert studio.version() != first


def test_a_package_that_the_notebook_imported_before_the_first_call_is_checked(studio):
    studio.file.write_text(IMPORTS + GAME)
    importlib.import_module("arena_rules")
    studio.balance(b=0)
    with pytest.raises(PlaytellError, match=RESTART):
        studio.version()


def test_a_game_with_no_package_starts_no_process(studio, fresh_loads):
    studio.file.write_text("import json, numpy\nfrom scipy import stats\nBALANCE = {}" + GAME)
    assert studio.version() == studio.version()
    assert fresh_loads.call_count == 0


@pytest.mark.drill
def test_a_file_in_depends_that_the_plug_in_itself_reads_needs_no_restart(studio):
    (studio.site / "arena_rules.py").write_text("")
    Studio.balance(studio)
    studio.write('import arena_rules\nDEPENDS = ["balance.json"]' + GAME)
    first = studio.version()
    Studio.balance(studio, b=0)
    assert studio.version() != first


@pytest.mark.drill
@pytest.mark.parametrize(
    ("package", "loads"),
    [(READS_BALANCE, IMPORTS), (CACHES_BALANCE, READS_ONCE)],
    ids=["on import", "on first use"],
)
def test_a_change_that_no_trial_shows_is_refused_if_it_is_in_depends(studio, package, loads):
    (studio.site / "arena_rules.py").write_text(package)
    studio.file.write_text(loads + 'DEPENDS = ["site/balance.json"]' + GAME)
    studio.version()
    studio.balance(rare_boss=2)
    with pytest.raises(PlaytellError, match=r"balance\.json, which is in DEPENDS, has changed"):
        studio.version()


@pytest.mark.drill
def test_a_package_whose_code_changes_or_breaks_is_refused(studio):
    studio.file.write_text(IMPORTS + GAME)
    studio.version()
    (studio.site / "arena_rules.py").write_text("BALANCE = {'a': 0}")
    with pytest.raises(PlaytellError, match=RESTART):
        studio.version()
    (studio.site / "arena_rules.py").write_text("1 / 0")
    with pytest.raises(PlaytellError, match=r"not in a new one.*ZeroDivisionError"):
        studio.version()


@pytest.mark.drill
def test_a_rebuilt_library_is_refused(studio):
    """Two of the standard library's own extensions stand for two builds, so no compiler is needed."""
    builds = [importlib.import_module(name).__file__ for name in ("_ctypes", "_sqlite3")]
    library = shutil.copy(builds[0], studio.site / "rules.so")
    loads = f"import ctypes\nBALANCE = {{'a': hasattr(ctypes.CDLL('{library}'), 'PyInit__ctypes')}}"
    studio.file.write_text(loads + GAME)
    assert studio.used() == studio.version()
    library.unlink()
    shutil.copy(builds[1], library)
    with pytest.raises(PlaytellError, match=RESTART):
        studio.version()


@pytest.mark.drill
def test_a_server_starts_no_process_until_its_package_changes(studio, monkeypatch, fresh_loads):
    studio.file.write_text(IMPORTS + DIAL)
    monkeypatch.setattr(serving, "_TRUSTED_S", 0)
    project = playtell.open(studio.workspace.path)
    assert project.next_difficulty(studio.file) == project.next_difficulty(studio.file)
    assert fresh_loads.call_count == 1
    studio.balance(slope=25)
    with pytest.raises(PlaytellError, match=RESTART):
        project.next_difficulty(studio.file)
