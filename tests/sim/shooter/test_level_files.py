import json

import pytest

from infra.errors import PlaytellError
from sim.shooter.level import built_in, load_level

WAVE = {"t_s": 1, "kind": "drone"}


def level_file(tmp_path, content):
    if isinstance(content, dict):
        content = json.dumps({"name": "mine", "waves": [WAVE], **content})
    path = tmp_path / "level.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_level_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = json.dumps({"name": "Côte", "waves": [WAVE]}, ensure_ascii=False, indent=1)
    clean = load_level(level_file(tmp_path, text))
    saved = load_level(level_file(tmp_path, text.replace("\n", "\r\n").encode(encoding)))
    assert saved.key == clean.key
    assert saved.name == "Côte"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "object"),
        ('{"name": "a", "name": "b"}', "twice"),
        (" " * 1_000_001, "limit"),
        ({"waves": [{**WAVE, "hp_multiplier": 2.5}]}, r"waves\[0\].hp_multiplier"),
        ({"waves": [{**WAVE, "fire_interval_multiplier": 0.4}]}, "fire_interval_multiplier"),
        ({"waves": [{**WAVE, "x": float("nan")}]}, r"waves\[0\].x"),
        ({"waves": [{**WAVE, "kind": "dragon"}]}, "kind"),
        ({"waves": [{**WAVE, "count": True}]}, "count"),
        ({"waves": [{**WAVE, "cuont": 2}]}, "cuont"),
        ({"waves": [{**WAVE, "count": 12}] * 8}, "enemies at once"),
        ({"waves": [{**WAVE, "count": 12}] * 51}, "enemies in all"),
        ({"boss": {"t_s": 200}}, "boss.*cap_s"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_level_is_refused_with_its_field(tmp_path, content, named):
    with pytest.raises(PlaytellError, match=named):
        load_level(level_file(tmp_path, content))


def test_an_edited_level_cannot_pass_for_the_standard_one(tmp_path):
    spec = json.loads(built_in("standard").spec)
    assert load_level(level_file(tmp_path, spec)).key == "standard"
    assert load_level(level_file(tmp_path, {**spec, "cap_s": 140})).key.startswith("standard-")
