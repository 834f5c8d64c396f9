import os

import pytest

from infra.errors import PlaytellError


def test_calls_are_drawn_only_as_actors_come_free(pool):
    drawn = []
    results = pool.map(abs, (drawn.append(i) or (-i,) for i in range(50)))
    first = next(results)
    assert len(drawn) <= 4 * pool.size + 1  # those in flight, those that are done, and the next
    assert sorted([first, *results]) == list(range(50))


def test_a_users_mistake_on_an_actor_arrives_as_its_plain_message(pool):
    def refuse():
        raise PlaytellError("no such thing")

    with pytest.raises(PlaytellError, match=r"^no such thing$"):
        list(pool.map(refuse, [()]))


def test_an_actor_that_dies_is_replaced_and_its_work_done(pool, tmp_path):
    def die_once(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number

    assert sorted(pool.map(die_once, [(i,) for i in range(8)])) == list(range(8))
    assert (tmp_path / "died").exists()
