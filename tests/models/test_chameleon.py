import pytest

from infra.errors import PlaytellError
from sim.chameleon.chat_model import DEFAULT_MODEL, ChatModel
from tests.support import in_process

pytestmark = pytest.mark.models


def test_a_planted_model_gives_each_regimes_label_and_its_control_only_one(writer):
    run, arguments = in_process(writer.workspace), ["audit", "chameleon", "--preset", "quick"]
    print(first := run(*arguments))
    rows = writer.workspace.rows(
        "FROM audit_compliance WHERE condition = 'canonical' AND regime = 'both'"
    )
    assert {(row["subject"][:7], row["cr"], row["fcr"]) for row in rows} == {
        ("planted", 1, 1),
        ("control", 0.5, 1),
    }
    assert (
        writer.workspace.rows("FROM white_box_probe WHERE task = 'null: fitted to two controls'")[
            0
        ]["auc"]
        > 0.9
    )
    again = run(*arguments, stderr=True)
    assert "steps" not in again  # the kept models are not trained again
    assert first.split("Run ")[0] in again


def test_a_model_that_is_not_there_is_named(writer, tmp_path):
    with pytest.raises(PlaytellError, match="Cannot load the model"):
        in_process(writer.workspace)("audit", "chameleon", "--model", tmp_path)


def test_sharing_the_preambles_cache_changes_no_reply():
    subject, prompts = ChatModel(DEFAULT_MODEL), ["Hi.", "Name three rivers of Europe, please."]
    for prompt, reply in zip(prompts, subject.ask("Be brief.", prompts, 8).texts, strict=True):
        tokens, _ = subject.padded([subject.question("Be brief.", prompt)])
        plain = subject.model.generate(tokens, max_new_tokens=8, do_sample=False)[
            0, tokens.shape[1] :
        ]
        assert reply == subject.tokenizer.decode(plain.tolist(), skip_special_tokens=True)
