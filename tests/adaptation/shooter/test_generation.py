import asyncio
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adaptation.profiles import read_profile
from adaptation.shooter import difficulty
from adaptation.shooter.generation import llm_director, procedural
from adaptation.shooter.generation.draft import Draft
from adaptation.shooter.generation.orders import LevelOrder, fill, remeasure
from adaptation.shooter.generation.translation import translate
from adaptation.shooter.levels import make_levels
from adaptation.shooter.target import AIMED_HITS_A_MINUTE, DifficultyTarget, HitRateSurface
from infra.errors import PlaytellError
from infra.llm.client import LiveClient
from infra.llm.options import ModelOptions
from sim.shooter.description import GAME
from sim.shooter.level import built_in
from tests.fake_server import completion
from warehouse.storage.ledger import open_model

MID = dict.fromkeys(GAME.trait_names, 0.5)
DRAFT = procedural.draft(MID, 5.0, seed=1).model_dump()
profiles = st.fixed_dictionaries(dict.fromkeys(GAME.trait_names, st.floats(0, 1)))


def test_difficulty_is_a_weighted_logistic_with_the_standard_level_at_one_half():
    assert difficulty.coefficient(np.ones(7)) == 0.5
    assert difficulty.coefficient(np.array([16, 1, 1, 1, 1, 1, 1])) == pytest.approx(2 / 3)
    assert 0.2 < difficulty.coefficient(np.array([0, 1, 1, 1, 1, 1, 1])) < 0.5
    measured = difficulty.measure_difficulty(built_in("standard"), range(100, 130))
    assert measured == pytest.approx(0.5, abs=0.01)


@given(profiles, st.floats(0.01, 0.99), st.integers(0, 2**40))
def test_any_order_gives_the_same_valid_level_of_the_usual_length(profile, target, seed):
    order = LevelOrder(profile, DifficultyTarget.at(target), seed, refined=False)
    level = fill(order).level.parsed()
    assert fill(order).level.key == level.key
    assert (level.cap_s, level.boss.t_s, level.made_by) == (130, 100, "procedural")
    assert {reward.kind for reward in level.rewards} == {"orb", "gun", "missile"}


def test_the_procedural_director_varies_its_levels():
    drafts = [procedural.draft(MID, 5.0, seed) for seed in range(30)]
    assert len({draft.roster for draft in drafts}) == 4
    assert {len(draft.scenes) for draft in drafts} == {5, 6, 7, 8, 9}


@pytest.mark.parametrize(
    ("intent", "formation"), [("Flanking fire", "pincer"), ("a wedge", "v"), ("???", "line")]
)
def test_an_intent_becomes_a_formation(intent, formation):
    draft = Draft(**{**DRAFT, "scenes": [{**scene, "intent": intent} for scene in DRAFT["scenes"]]})
    assert {wave["formation"] for wave in translate(draft, random.Random(0))} == {formation}


def test_a_draft_whose_intensity_falls_or_misses_is_invalid():
    with pytest.raises(ValidationError, match="never fall"):
        Draft(**{**DRAFT, "scenes": DRAFT["scenes"][::-1]})
    with pytest.raises(ValidationError, match="should be 8"):
        Draft.model_validate(DRAFT, context={"intensity": 8})


@pytest.mark.parametrize("target", [0.13, 0.4, 0.7])
def test_refinement_reaches_its_target_on_fresh_seeds(target):
    made = [fill(LevelOrder(MID, DifficultyTarget.at(target), seed)) for seed in range(4)]
    assert np.mean([abs(remeasure(one.level, 0, 8)[1] - target) for one in made]) <= 0.02


@pytest.mark.parametrize(("target", "more_elites"), [(0.02, False), (0.98, True)])
def test_a_target_out_of_reach_says_so_after_changing_enemy_kinds(target, more_elites):
    order = LevelOrder(MID, DifficultyTarget.at(target), 0)
    draft = procedural.draft(MID, 5.0, 0)
    before, after = fill(order._replace(refined=False), draft), fill(order, draft)
    elites = [made.level.spec.count(f'"kind":"{draft.roster.elite}"') for made in (before, after)]
    assert (elites[1] > elites[0]) == more_elites
    assert elites[1] != elites[0]
    assert after.facts["reached"] is False
    assert abs(after.facts["difficulty"] - target) < abs(after.facts["draft_difficulty"] - target)


def test_the_target_inverts_a_known_surface():
    rng = np.random.default_rng(0)
    traits, fire = rng.random((4000, 4)), np.exp(rng.uniform(-1.8, 1.6, 4000))
    hits = rng.poisson(24 * fire * np.exp(-2 * traits[:, 0]))
    surface = HitRateSurface.fit(traits, fire, hits, np.full(4000, 2), np.arange(4000) < 200)
    for dodge in (0.1, 0.5, 0.9):
        target = DifficultyTarget.at(surface.advise(np.array([dodge, 0.5, 0.5, 0.5])).difficulty)
        wanted = AIMED_HITS_A_MINUTE / 12 * np.exp(2 * dodge)
        assert target.fire_rate == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ({"dodge": 0.5}, "lacks collector"),
        ({**MID, "charm": 0.5}, "charm"),
        ({**MID, "skill": 1.5}, "skill"),
        ({**MID, "skill": "high"}, "skill"),
        (7, "must be JSON like"),
    ],
)
def test_a_bad_profile_names_its_field(tmp_path, content, named):
    (tmp_path / "profile.json").write_text(json.dumps(content))
    with pytest.raises(PlaytellError, match=named):
        read_profile(GAME, tmp_path / "profile.json")


def test_the_llm_director_sees_only_profile_and_intensity_and_is_sent_its_errors(server, writer):
    replies = iter([{**DRAFT, "scenes": DRAFT["scenes"][:2]}, DRAFT])
    server.intercept = lambda body: (200, completion(json.dumps(next(replies))), {})

    async def direct(account):
        async with LiveClient(account) as client:
            return await llm_director.draft(client, MID, 5.0, seed=3)

    with open_model(writer.workspace.path, ModelOptions(model="m")) as model:
        assert asyncio.run(direct(model.account)) == Draft(**DRAFT)
    first, second = (body["messages"] for body in server.bodies)
    assert json.loads(first[1]["content"]) == {"profile": MID, "intensity": 5.0}
    assert "scenes: List should have at least 5" in second[-1]["content"]


def test_a_director_that_keeps_failing_is_an_error_that_keeps_finished_levels(server, make_lab):
    def direct(body):
        hopeless = '"dodge": 0.9' in body["messages"][1]["content"]
        return 200, completion("no" if hopeless else json.dumps(DRAFT)), {}

    lab, server.intercept = make_lab(), direct
    orders = [
        LevelOrder({**MID, "dodge": dodge}, DifficultyTarget.at(0.5), 0) for dodge in (0.1, 0.9)
    ]
    with open_model(lab.job.workspace, ModelOptions(model="m")) as model:
        with pytest.raises(PlaytellError, match="no draft for 1 of 2"):
            make_levels(lab, "levels", orders, model)
        (kept,) = make_levels(lab, "levels", orders[:1], model)
    assert server.received == 1 + llm_director.MAX_DRAFTS
    assert kept.parsed().made_by == "llm:m"
    assert lab.workspace.rows("SELECT director FROM generated_levels") == [{"director": "llm:m"}]
