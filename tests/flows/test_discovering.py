"""`discover`, from a log to a file that the other commands accept."""

import contextlib
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import playtell
from infra.errors import PlaytellError
from readers.discovery import storing
from tests import planted_choosers as planted
from tests.support import copied, in_process, some, traces_of
from warehouse import Workspace
from warehouse.schema import discovery
from warehouse.upkeep.integrity import problems_in

GAME = 'it\'s "<b>odd</b>" \\'
HOSTILE = {"A": "');raise SystemExit#", "B": '"""<script>', "C": "{0}\\"}

RIVALS = """
import numpy as np
from scipy import stats

TRAITS = {
    "beta": {"prior": stats.lognorm(0.5, scale=4)},
    "alpha": {"range": (0, 1)},
    "stick": {"prior": stats.norm(0, 2)},
}

class Plain:
    traits = ["beta", "alpha"]

    def __init__(self, traits):
        self.traits, self.values, self.last = traits, {}, None

    def weigh(self, kind, offered, state):
        beta, stick = self.traits["beta"], self.traits.get("stick", 0)
        return [beta * self.values.get(o, 0.5) + stick * (o == self.last) for o in offered]

    def learn(self, kind, chosen, result):
        value, self.last = self.values.get(chosen, 0.5), chosen
        self.values[chosen] = value + self.traits["alpha"] * (result["reward"] - value)

class Sticky(Plain):
    traits = ["beta", "alpha", "stick"]

PLAYERS = {"plain": Plain, "sticky": Sticky}
"""
# The example of docs/discover.md.
OWN_COMPONENT = """
COMPONENTS = [
    {
        "name": "going back",
        "about": "Returns to the choice before last.",
        "parameters": [{"name": "going_back", "about": "goes back and forth"}],
        "memories": {"one_ago": "0.0", "two_ago": "0.0"},
        "weigh": "weight += self.going_back * self.two_ago[on_offer]",
        "after_choice": "self.two_ago[:] = self.one_ago\\nself.one_ago[:] = 0\\nself.one_ago[taken] = 1",
    }
]
"""


def lab_with(workspace, records, game="g"):
    lab = playtell.open(workspace.path)
    lab.import_logs(planted.bandit_rows(records), game=game, **planted.BANDIT_COLUMNS)
    return lab


def learners(people, trials):
    return planted.records_of(
        planted.sticky_learner, people, np.random.default_rng(0), trials=trials
    )


def test_a_log_that_is_too_small_is_refused_with_what_it_needs(writer, tmp_path):
    lab = lab_with(writer.workspace, learners(9, 30))
    with pytest.raises(PlaytellError, match=r"too small.*needs 10 people.*has 9 and 270"):
        lab.discover(output=tmp_path / "found.py")
    assert not (tmp_path / "found.py").exists()


def test_bad_files_are_refused_before_any_search(writer, tmp_path):
    lab, mine = lab_with(writer.workspace, learners(10, 20)), tmp_path / "mine.py"
    mine.write_text("TRAITS = {'a': {}}\ndef play(traits, rng, log): ...")
    with pytest.raises(PlaytellError, match="--overwrite"):
        lab.discover(output=mine)
    with pytest.raises(PlaytellError, match="folder is missing"):
        lab.discover(output=tmp_path / "nowhere/found.py")
    with pytest.raises(PlaytellError, match="has no Player"):
        lab.discover(output=tmp_path / "found.py", rivals=mine)
    for text, words in {
        "": "must define COMPONENTS",
        OWN_COMPONENT.replace('"name": "going_back"', '"name": "a b"'): "cannot name a variable",
        OWN_COMPONENT.replace("self.two_ago[on", "self.typo[on"): "'going back' raised Attribute",
    }.items():
        mine.write_text(text)
        with pytest.raises(PlaytellError, match=words):
            lab.discover(output=tmp_path / "found.py", components=mine)
        assert mine.read_text() == text
    assert writer.workspace.rows("FROM discovery_steps") == []


def test_read_points_to_discover_when_there_is_no_plug_in(writer, capsys):
    lab = lab_with(writer.workspace, learners(2, 5))
    with pytest.raises(PlaytellError):
        lab.read(game="g", logs=True)
    assert "playtell discover" in capsys.readouterr().err


class Discovered(NamedTuple):
    workspace: Workspace
    file: object
    records: list
    printed: str
    steps_made: list[int]


@pytest.fixture(scope="module")
def discovered(tmp_path_factory, blank_workspace):
    """A search with rivals and hostile names, which is interrupted after its second step and run again."""
    folder = tmp_path_factory.mktemp("discovered")
    workspace = copied(blank_workspace, folder / "workspace")

    def renamed(decision):
        offered = [HOSTILE[option] for option in decision.offered]
        return decision._replace(offered=offered, chosen=HOSTILE[decision.chosen])

    records = [r._replace(sessions=[list(map(renamed, r.sessions[0]))]) for r in learners(30, 60)]
    lab = lab_with(workspace, records, GAME)
    (folder / "rivals.py").write_text(RIVALS)
    steps_made, commit_step = [], storing.commit_step

    def interrupted(writer, run_id, number, step):
        commit_step(writer, run_id, number, step)
        steps_made.append(number)
        if len(steps_made) == 2:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storing, "commit_step", interrupted)
        with contextlib.suppress(KeyboardInterrupt):
            lab.discover(output=folder / "found.py")
        assert not (folder / "found.py").exists()
        printed = in_process(workspace)(
            "discover", "--output", folder / "found.py", "--from", folder / "rivals.py"
        )
    return Discovered(workspace, folder / "found.py", records, printed, steps_made)


@pytest.mark.drill
def test_an_interrupted_search_goes_on_from_its_last_step_and_finds_the_model(discovered):
    assert discovered.steps_made == list(range(1, len(discovered.steps_made) + 1))
    rows = discovered.workspace.rows("FROM discovered_components ORDER BY position")
    assert [row["component"] for row in rows] == ["delta rule (reward)", "perseveration"]
    assert all(row["gain_lo"] > 0 for row in rows)
    assert list(problems_in(discovered.workspace)) == []


@pytest.mark.drill
def test_a_rival_is_told_what_it_lacks_and_the_true_model_is_told_nothing(discovered):
    rows = discovered.workspace.rows("SELECT rival, component FROM discovery_additions")
    assert rows == [{"rival": "plain in rivals.py", "component": "perseveration"}]
    assert "It would be better with perseveration" in discovered.printed


@pytest.mark.drill
def test_the_final_figure_is_the_files_own_on_people_whom_the_search_never_used(discovered):
    source, workspace = discovered.file.read_text(), discovered.workspace
    (found,) = workspace.rows("FROM discoveries")
    assert (found["players"], found["final_players"]) == (24, 6)
    traits = planted.traits_at_quantiles(source, stats.qmc.Sobol(5, seed=0).random(4096))
    for row in some(workspace.rows("FROM discovery_losses WHERE role = 'discovered'"), 6):
        sessions = discovered.records[int(row["player_id"][1:])].sessions
        totals = planted.log_probabilities_in_file(source, traits, sessions).sum(axis=0)
        assert row["loss"] == pytest.approx(np.log(4096) - logsumexp(totals), abs=0.2)


@pytest.mark.drill
def test_the_views_agree_with_scipy(discovered):
    workspace = discovered.workspace
    losses = {
        role: workspace.arrow(
            "SELECT loss / decisions FROM discovery_losses WHERE role = ? ORDER BY player_id",
            [role],
        )[0].to_numpy()
        for role in ("discovered", "ceiling", "chance")
    }
    model, trees, chance = (one.mean() for one in losses.values())
    (found,) = workspace.rows("FROM discoveries")
    interval = stats.ttest_rel(losses["discovered"], losses["ceiling"]).confidence_interval()
    assert (found["gap_lo"], found["gap_hi"]) == pytest.approx(interval)
    assert found["share_of_ceiling"] == pytest.approx((chance - model) / (chance - trees))
    for row in some(workspace.rows("FROM discovered_parameters WHERE is_trait")):
        trials = workspace.arrow(
            "SELECT truth, estimate FROM discovery_recovery_trials WHERE parameter = ?",
            [row["parameter"]],
        )
        assert row["recovery"] == pytest.approx(stats.spearmanr(*trials.columns).statistic)
        assert row["recovery"] > 0.3


@pytest.mark.drill
def test_the_file_passes_check_and_is_reported_and_forgetting_erases_the_search(
    discovered, tmp_path
):
    workspace = copied(discovered.workspace, tmp_path / "workspace")
    run = in_process(workspace)
    run("check", "--game", discovered.file)
    page = playtell.open(workspace.path).report().read_text()
    for words in ("The path of the search", "in words and equations", "What each trait is worth"):
        assert words in page
    assert HOSTILE["B"] not in page
    run("forget", "p0000")
    for table in discovery.TABLES:
        assert workspace.rows(f"FROM {table}") == []
    assert traces_of(workspace, ["p0000"]) == []


@pytest.mark.drill
def test_random_choices_get_a_message_and_no_file(writer, tmp_path):
    records = planted.records_of(planted.random_clicker, 15, np.random.default_rng(0), trials=30)
    lab = lab_with(writer.workspace, records)
    assert "Nothing beats chance" in str(lab.discover(output=tmp_path / "found.py"))
    assert not (tmp_path / "found.py").exists()


@pytest.mark.drill
def test_a_users_component_is_searched_and_written(writer, tmp_path):
    def back_and_forth(rng):
        arms, pull = [0, 1], rng.random()
        for _ in range(40):
            arms.append(arms[-2] if rng.random() < pull else rng.integers(3))
        (session,) = planted.random_clicker(rng, len(arms))
        return [[d._replace(chosen=planted.ARMS[a]) for d, a in zip(session, arms, strict=True)]]

    lab = lab_with(
        writer.workspace, planted.records_of(back_and_forth, 20, np.random.default_rng(0))
    )
    (tmp_path / "mine.py").write_text(OWN_COMPONENT)
    found = lab.discover(output=tmp_path / "found.py", components=tmp_path / "mine.py", minutes=0)
    assert [row["parameter"] for row in found if row["is_trait"]] == ["going_back"]
    assert "self.going_back * self.two_ago[on_offer]" in (tmp_path / "found.py").read_text()
