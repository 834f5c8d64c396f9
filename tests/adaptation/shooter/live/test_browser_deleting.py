"""A player's data goes, and their page says where that stands, whatever interrupts it."""

import contextlib
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from adaptation.shooter.live import hosting, pages
from infra.errors import PlaytellError
from sim.shooter.description import GAME
from tests.live import Visitor, live_game, port_of
from tests.pages import (
    AGREE,
    delete_data,
    finish,
    frame_of,
    pause,
    play_until,
    press,
    start,
    watched_page,
)
from tests.support import BIN, traces_of, wait_until
from warehouse.folder import WorkspaceFolder
from warehouse.upkeep import forgetting

UNSURE = "Your data may not be deleted yet"


def join(page, url):
    page.goto(url)
    press(page, AGREE)
    return page.inner_text("#code")


def wait_until_deleted(page):
    page.get_by_text("Your data is deleted").wait_for(timeout=120_000)


def fail_to_switch(*_):
    raise PlaytellError("The disk is full.")


@contextlib.contextmanager
def study_server(workspace, log, port=0):
    """The command itself, so that it can be sent signals. Yields the process and its address."""
    command = [BIN / "playtell", "play", "--study", "--preset", "quick", "--port", str(port)]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, "--workspace", workspace.path],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            # A shell's background jobs, and so their children, ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            url = process.stdout.readline().strip()
            wait_until(lambda: "Ready" in log.read_text())
            yield process, url
        finally:
            process.kill()


@pytest.mark.drill
def test_a_deletion_that_fails_keeps_the_code_on_the_page_and_can_be_tried_again(
    workspace, browser, monkeypatch
):
    with live_game(workspace.path, consent="ok") as url, watched_page(browser) as page:
        code = join(page, url)
        with monkeypatch.context() as patch:
            patch.setattr(WorkspaceFolder, "switch", fail_to_switch)
            delete_data(page)
            page.get_by_text("Deleting your data").wait_for()
            page.reload()
            page.get_by_text(UNSURE).wait_for(timeout=120_000)
            assert page.inner_text("#code") == code
            assert "asked for that" not in page.inner_text("#page")
            assert traces_of(workspace, [code])
        press(page, "Try again")
        wait_until_deleted(page)
        assert traces_of(workspace, [code]) == []
        assert not page.is_visible("#problem")
        press(page, "Next participant")
        page.wait_for_selector(".consent")


@pytest.mark.drill
def test_a_level_stops_with_an_explanation_if_the_host_forgets_its_player(workspace, browser):
    with live_game(workspace.path, consent="ok", seconds=120) as url, watched_page(browser) as page:
        code = join(page, url)
        start(page)
        play_until(page, lambda: frame_of(page) > 10)
        pause(page)  # so that the level cannot end by itself
        forgetting.forget(workspace.path, code, GAME.name)
        finish(page)
        wait_until_deleted(page)
        assert "Whoever runs this game asked for that" in page.inner_text("#page")
    assert traces_of(workspace, [code]) == []


@pytest.mark.drill
def test_ctrl_c_finishes_a_deletion_and_a_restart_finishes_one_that_was_cut_off(
    workspace, browser, tmp_path
):
    """Holding the upkeep lock keeps a deletion under way for as long as the test needs."""
    log, upkeep = tmp_path / "log.txt", WorkspaceFolder(workspace.path).upkeep_lock()

    def interrupt_a_deletion(server):
        delete_data(page)
        page.get_by_text("Deleting your data").wait_for()
        server.send_signal(signal.SIGINT)
        wait_until(lambda: "Finishing a deletion" in log.read_text())

    with watched_page(browser) as page:
        with study_server(workspace, log) as (server, url):
            code = join(page, url)
            with upkeep:
                interrupt_a_deletion(server)
                server.send_signal(signal.SIGINT)
                assert server.wait(60) == 130
        page.get_by_text(UNSURE).wait_for()
        assert page.inner_text("#code") == code
        assert "The next `playtell play` finishes that" in log.read_text()
        assert "Traceback" not in log.read_text()
        page.goto("about:blank")

        with study_server(workspace, log, port_of(url)) as (server, _):
            wait_until(lambda: not any(workspace.path.glob(".deleting-*")))
            assert traces_of(workspace, [code]) == []
            page.goto(url)
            wait_until_deleted(page)
            press(page, "Next participant")
            press(page, AGREE)
            code = page.inner_text("#code")
            with upkeep:
                interrupt_a_deletion(server)
            wait_until_deleted(page)
            assert server.wait(60) == 0
        assert traces_of(workspace, [code]) == []
        assert "Traceback" not in log.read_text()


def test_a_request_that_outlasts_the_server_gets_a_plain_answer(workspace, monkeypatch):
    has_begun, may_end = threading.Event(), threading.Event()

    def be_slow(*_):
        has_begun.set()
        may_end.wait(60)

    monkeypatch.setattr(hosting, "_STOPPING_S", 0.1)
    with ThreadPoolExecutor(1) as thread, live_game(workspace.path) as url:
        visitor = Visitor(url)
        monkeypatch.setattr(pages, "state_of", be_slow)
        reply = thread.submit(visitor.http.get, "/api/state")
        reply.add_done_callback(lambda _: may_end.set())
        assert has_begun.wait(60)
    assert (reply.result().status_code, reply.result().text) == (503, "The server is stopping.")
