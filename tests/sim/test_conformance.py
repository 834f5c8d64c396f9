from pathlib import Path

import pytest

import playtell
from flows.games import BUILT_IN
from infra.actors.pool import InProcess
from sim.conformance import check_game
from sim.contract import Capability
from sim.lab import Job, Lab
from tests.planted import PLUG_INS
from tests.toys import Toy

FILES = [*(Path(__file__).parents[2] / "examples").glob("*.py"), PLUG_INS / "blackjack.py"]


@pytest.mark.parametrize("game", [*BUILT_IN, *FILES], ids=lambda game: Path(game).stem)
def test_every_game_keeps_the_contract(tmp_path, game):
    result = playtell.open(tmp_path / "w").check(game=game)
    checks = {"shooter": 8, "reversal": 4, "reversal_rt": 4, "dungeon": 4}
    assert len(result) == checks.get(Path(game).stem, 3)
    assert list(tmp_path.iterdir()) == []


def test_a_capability_that_is_claimed_and_missing_is_named(writer):
    toy = Toy(a=lambda t, rng: t["a"])
    toy.capabilities = frozenset({Capability.TRUNCATION})
    with pytest.raises(playtell.PlaytellError, match=r"toy claims Capability\.TRUNCATION"):
        list(check_game(Lab(Job(workspace=writer.workspace.path), toy, InProcess())))
