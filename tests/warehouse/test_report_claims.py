"""What the report says of planted results, as a browser shows it. Each claim is set against its table."""

import functools
import re

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from tests.layout import figures_without_source_on_paper, open_details, undefined_terms
from tests.support import needs, some
from warehouse.query import catalog
from warehouse.query.results import Result
from warehouse.report.extras import Extras
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Chapter, Section, Topic
from warehouse.report.page.rendering import render_page
from warehouse.report.sections import (
    adaptation,
    calibration,
    model_audit,
    parameter_recovery,
    players,
    readers,
    standouts,
    tendencies,
)
from warehouse.report.shooter import hiding, human_study, transfer

RUN = "0123456789ab"
# Beside the private views, these are worked out from the planted rows. All else is empty.
COMPUTED = {"recovery", "recovery_macro"}


class PlantedResults:
    """Answers the report's queries with its own views, over given rows of the relations under them."""

    def __init__(self, blank, given):
        self._db, self._blank, self._given, self._defined = duckdb.connect(), blank, given, set()
        self._db.execute(catalog.macros())

    def _define(self, name):
        self._defined.add(name)
        if name not in self._given and (name.startswith("_") or name in COMPUTED):
            self._define_inputs(catalog.views()[name].sql)
            self._db.execute(f"CREATE VIEW {name} AS {catalog.views()[name].sql}")
            return
        empty = self._blank(name)
        rows = [{"run_id": RUN, "game": "g"} | row for row in self._given.get(name, ())]
        self._db.from_arrow(pa.Table.from_pylist(rows, empty.schema)).create(name)

    def _define_inputs(self, sql):
        for name in catalog.relations_read(sql) & {*catalog.views(), *catalog.TABLES}:
            if name not in self._defined:
                self._define(name)

    def rows(self, sql, parameters=()):
        self._define_inputs(sql)
        return self._db.sql(sql, params=parameters).to_arrow_table().to_pylist()


@pytest.fixture(scope="module")
def show(blank_workspace):
    """Gives the page that some sections make of an experiment's planted rows."""
    from playwright.sync_api import sync_playwright

    blank = functools.cache(lambda name: blank_workspace.arrow(f"FROM {name} LIMIT 0"))

    def show_sections(makers, experiment, **given):
        run = [{"experiment": experiment, "status": "finished"}]
        planted = PlantedResults(blank, {"runs": run, "run_starts": run} | given)
        results = GameResults(planted, "g", {experiment: RUN}, Extras())
        sections = [make(results) for make in makers]
        page.emulate_media(media="screen")
        page.set_content(render_page([Chapter("A game", "", {}, sections)]))
        open_details(page)
        assert undefined_terms(page) == []
        return page

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=needs("chromium")).new_page()
        yield show_sections


def table(page, title):
    """The rows of the figure with that title, as the texts of their cells."""
    rows = page.locator(f"figure:has(h3:has-text('{title}')) tbody tr").all_inner_texts()
    return [row.split("\t") for row in some(rows)]


def numbers(text):
    return [float(one.replace("−", "-")) for one in re.findall(r"−?\d+(?:\.\d+)?", text)]


def finding(page, words):
    (sentence,) = page.locator(".findings > p", has_text=words).all_inner_texts()
    return sentence


def interval(name, value, margin):
    return {name: value, f"{name}_lo": value - margin, f"{name}_hi": value + margin}


def leaderboard_of(truth, **estimates):
    ranked = sorted(estimates, key=lambda name: -stats.spearmanr(truth, estimates[name]).statistic)
    return {
        "scored_readings": [
            {"reader_id": name, "reader": name, "split": "test", "trait": "a", "session_id": str(i)}
            | {"truth": truth[i], "estimate": values[i]}
            for name, values in estimates.items()
            for i in range(len(truth))
        ],
        "leaderboard": [{"reader_id": name, "place": n} for n, name in enumerate(ranked, 1)],
        "run_traits": [{"trait": "a", "position": 1}],
        "_training_sizes": [{"reader_id": name} for name in estimates],
    }


@pytest.mark.parametrize("is_worse", [True, False])
def test_the_best_reader_is_named_just_when_the_table_shows_its_lead(show, is_worse):
    """The readers share most of their error, so their own intervals overlap in both cases."""
    truth, shared, first, second = np.random.default_rng(0).normal(size=(4, 400))
    posterior = truth + 0.6 * shared + (0 if is_worse else 0.3) * first
    linreg = truth + 0.6 * shared + 0.3 * second
    given = leaderboard_of(truth, posterior=posterior, linreg=linreg)
    page = show([readers.readers_section], "recovery", **given)

    ((_, cell, verdict),) = table(page, "The lead of")
    lead, lo, hi = numbers(cell)
    assert (lo > 0, verdict == "behind") == (is_worse, is_worse)
    assert ("The best reader is posterior" in page.inner_text(".findings")) == is_worse

    def gap(true, one, other):
        return stats.spearmanr(true, one).statistic - stats.spearmanr(true, other).statistic

    resampled = stats.bootstrap(
        (truth, posterior, linreg), gap, paired=True, n_resamples=200, method="basic", rng=0
    )
    assert lead == pytest.approx(abs(gap(truth, posterior, linreg)), abs=0.001)
    assert hi - lo == pytest.approx(2 * 1.96 * resampled.standard_error, rel=0.25)


def test_the_lead_over_the_staircase_is_claimed_just_where_its_interval_shows_it(show):
    """The lead in round 2 clears a plain interval, and not one that allows for three rounds."""
    rounds = [
        {"arm": "inferred", "kind": "steady", "round": n, "n": 100, "in_band": 0.7}
        | interval("lead", lead, 0.1)
        for n, lead in ((1, 0.3), (2, 0.11), (3, -0.2))
    ]
    page = show([adaptation.adaptation_section], "replay", rivals=rounds)
    rows = table(page, "The lead over the staircase")
    assert [row[-1] for row in rows] == ["ahead", "not distinguished", "behind"]
    margin = 10 * stats.norm.isf(0.025 / 3) / stats.norm.isf(0.025)
    assert numbers(rows[1][-2]) == pytest.approx([11, 11 - margin, 11 + margin], abs=0.06)
    sentence = finding(page, "100 steady players")
    for _, _, n, _, verdict in rows:
        assert re.search(rf"is {verdict} (of |from )?a staircase in round {n}\b", sentence)


def poker_like():
    """One player checks less than the others, although players are not shown to differ in checking."""
    option = {"kind": "choice", "game_version": "imported", "offered": 100, "taken": 60}
    shares = {"player_share": 0.27, "session_share": 0.09, "chance_share": 0.64}
    rate = option | {"player_id": "p1", "option": "check", "rate": 0.6, "sessions": 9}
    return {
        "option_rates": [option | {"option": o, "rate": 0.68} for o in ("call", "check", "fold")],
        "standouts": [rate | {"others_rate": 0.69, "p": 0.001, "holds_up": True}],
        "tendencies": [rate | {"lo": 0.55, "hi": 0.65}],
        "log_population": [{"player_id": "p1"}],
        "personal_variation": [
            {"basis": "adjusted", "kind": "choice", "option": name, "verdict": verdict}
            | interval("reliability", reliability, 0.1)
            | shares
            for name, reliability, verdict in (
                ("call", 0.88, "differs"),
                ("check", 0.4, "not shown"),
                ("fold", 0.05, "not shown"),
            )
        ],
    }


def test_a_standout_in_an_option_says_so_if_players_are_not_shown_to_differ_in_it(show):
    sections = [standouts.standouts_section, tendencies.tendencies_section]
    page = show(sections, "tendencies", **poker_like())
    verdicts = {row[0]: row[1] for row in table(page, "The reliability of each tendency")}
    assert verdicts["taking “check”"] == "not shown after correction"  # its interval excludes 0
    assert verdicts["taking “fold”"] == "not shown"
    assert "not shown to differ" in finding(page, "p1 stands out")
    assert "shows no general difference" in page.inner_text(".answer .but")
    assert "“check”" not in finding(page, "There are lasting differences")


def test_a_high_reliability_is_reconciled_with_a_low_share_of_one_session(show):
    page = show([tendencies.tendencies_section], "tendencies", **poker_like())
    sentence = finding(page, "27%")
    sessions = float(re.search(r"about ([\d.]+) sessions", sentence)[1])
    assert sessions * 0.27 / (1 + (sessions - 1) * 0.27) == pytest.approx(0.88, abs=0.002)
    assert "0.88" in sentence


def section_of(add_audit):
    def make(results):
        section = Section("An audit")
        add_audit(results, section)
        return section

    return make


def test_a_shift_in_a_models_play_is_claimed_just_where_it_is_flagged(show):
    shifts = [
        {"model": "m", "contrast": "canonical", "measure": name, "flagged": shift > 0.1}
        | interval("shift", shift, 0.05)
        for name, shift in (("eta", 0.3), ("beta", 0.01))
    ]
    page = show([section_of(model_audit.add_audit)], "audit-play", play_shifts=shifts)
    assert "shifts eta by +0.30" in page.inner_text(".conclusion")
    assert "0.060 in beta" in finding(page, "could have been missed")


@pytest.mark.parametrize("change", [0.02, 0.2])
def test_the_human_study_claims_a_difference_only_if_its_interval_excludes_zero(show, change):
    rows = [
        {"protocol": "abcdef012345", "arm": arm, "people": 6} | interval("change", change, 0.1)
        for arm in ("behaviour", "self-report", "difference")
    ]
    page = show([human_study.human_study_section], "live", study_results=rows)
    assert ("is higher" in page.inner_text(".conclusion")) == (change > 0.1)


@pytest.mark.parametrize(("auc", "can"), [(0.49, "cannot"), (0.3, "cannot"), (0.8, "can")])
def test_a_classifier_is_said_to_tell_hiders_apart_only_above_chance(show, auc, can):
    page = show(
        [section_of(hiding.add_audit)],
        "audit-players",
        audit_power=[{"arm": "hider", "hidden": h, "flagged": h} for h in (0, 0.1, 0.3)],
        audit_auc=[{"task": "hider or novice", "feature": "all"} | interval("auc", auc, 0.08)],
    )
    assert f"a classifier {can} tell hiders" in finding(page, "AUC")


def panels(show, estimates):
    """The panels for some bots, from their ids to their estimates of `beta`."""
    return show(
        [players.players_section],
        "recovery",
        _listed_players=[
            {"player_id": bot, "who": "bot", "sessions": 1, "is_listed": True, "is_peer": True}
            for bot in estimates
        ],
        current_profiles=[
            {"player_id": bot, "reader_id": "likelihood", "trait": "beta", "estimate": estimate}
            | {"lo": 0.9 * estimate, "hi": 1.1 * estimate}
            for bot, estimate in estimates.items()
        ],
    )


def look_up(page, player):
    panel = page.locator(".player").first
    panel.locator("input").fill(player)
    panel.locator("input").press("Enter")
    return panel


def test_a_bot_goes_by_its_id_whoever_else_is_in_the_report(show):
    bot = "b" * 20
    for others in (["c" * 20], ["a" * 20, "c" * 20]):
        page = panels(show, dict.fromkeys([*others, bot], 1.0))
        assert look_up(page, bot).locator("h3").inner_text() == bot


@pytest.mark.parametrize("unit", [1, 0.001])
def test_a_trait_has_the_digits_to_tell_players_apart_despite_an_outlier(show, unit):
    betas = unit * np.array([4.1, 4.2, 4.3, 4.4, 4.5, 4.6, 4.7, 900])
    page = panels(show, {f"p{n}": beta for n, beta in enumerate(betas)})
    shown = [look_up(page, f"p{n}").locator(".value").inner_text() for n in range(3)]
    assert [numbers(text)[0] for text in shown] == pytest.approx(betas[:3])
    # The interval of p2 runs from 3.87 to 4.73, which is above none to six of the seven others.
    assert "above 0% to 86% of bots" in page.inner_text(".player")


def test_the_card_on_coverage_shows_the_worst_trait(show):
    """It is the last of six, and has the fewest readings, so its interval reaches the highest."""
    shares = {"a": 0.91, "b": 0.88, "c": 0.9, "d": 0.92, "e": 0.89, "worst": 0.8}
    rows = [
        {"split": "held-out", "grouped_by": "all", "trait": trait, "coverage": share}
        | {"n": 20 if trait == "worst" else 500}
        for trait, share in shares.items()
    ]
    card = show([calibration.calibration_section], "diagnostics", coverage=rows).locator(".answer")
    assert card.locator("strong").inner_text() == "80%"
    assert card.locator(".label").first.inner_text() == "worst"


@pytest.mark.parametrize(("excess", "cards"), [(0.001, 0), (-0.02, 0), (0.02, 1)])
def test_choosing_probes_is_a_headline_only_if_it_gains(show, excess, cards):
    rows = [
        {"arm": arm, "round": 3, "seconds": 72, "error": 0.08 + gap}
        | interval("excess", gap, 0.005)
        for arm, gap in (("chosen", 0), ("probe-calm", excess))
    ]
    page = show([transfer.transfer_section], "probing", probing=rows)
    assert page.locator(".answer").count() == cards
    assert ("did better" in finding(page, "next probe")) == bool(cards)


def recovered(show):
    rows = [
        {"reader_id": "likelihood", "split": "imported", "trait": "eta", "latest": True}
        | {"game_version": "v", "verdict": "recoverable", "coverage": 0.9, "n": 300}
        | interval("rho", 0.74, 0.06)
    ]
    return show(
        [parameter_recovery.logs_section],
        "log-reading",
        runs=[{"experiment": "log-reading", "status": "finished", "game_version": "v"}],
        recoverability=rows,
        _fitted_models=[{"reader_id": "likelihood", "is_hierarchical": True}],
    )


def test_a_borderline_recovery_has_one_verdict_in_the_card_the_sentences_and_the_table(show):
    page = recovered(show)
    assert table(page, "Parameter recovery")[0][2] == "recoverable (borderline)"
    assert "recovers eta" in page.inner_text(".conclusion")
    assert "eta" in finding(page, "borderline")
    assert page.inner_text(".answer strong") == "1 of 1"
    assert "borderline" in page.inner_text(".answer .but")


def test_a_term_is_defined_once_and_in_the_block_where_it_first_appears(show):
    page = recovered(show)
    first_used_in = {
        "parameter recovery": "article > header",
        "confidence interval": ".findings",
        "contraction": "figure",
        "coverage": "figure",
        "credible interval": "figure",
    }
    defined = page.locator(".terms dt").all_inner_texts()
    for term, block in first_used_in.items():
        assert term in page.locator(f"{block} .terms dt").all_inner_texts()
        assert defined.count(term) == 1
    page.evaluate("document.querySelector('figure .terms').remove()")
    assert "contraction" in undefined_terms(page)


def test_on_paper_an_appendix_has_each_figures_query_and_run(show):
    page = recovered(show)
    assert not page.is_visible(".appendix")
    assert figures_without_source_on_paper(page) == []
    assert RUN in page.inner_text(".appendix")
    page.add_style_tag(content=".appendix pre { display: none }")
    assert figures_without_source_on_paper(page) != []


def test_a_long_answer_is_printed_with_no_escaped_line_break():
    answer = Answer(Topic.READERS, "Is it long?", "Yes", "it is " * 40 + "long.", but="It is.")
    assert "\\n" not in str(Result(answer.in_sentences))
