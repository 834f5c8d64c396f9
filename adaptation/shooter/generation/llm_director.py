"""A language model as director. It sees the profile and the intensity, and nothing else."""

import json
from collections.abc import Mapping

from pydantic import ValidationError

from adaptation.shooter.generation.draft import INTENSITY_TOLERANCE, Draft
from infra.errors import first_problem
from infra.llm.client import LiveClient
from infra.llm.replies import BadReply, final_json
from infra.llm.requests import chat_requests
from sim.shooter.description import GAME

MAX_DRAFTS = 4
_TRAITS = "\n".join(f"- {trait.name}: {trait.about}" for trait in GAME.traits)
_BRIEF = f"""You direct one level of this game, for one player.

{GAME.wording.rules}

You are given a mean intensity out of 10, and the player's traits from 0 to 1:
{_TRAITS}

Invent a world, pick a roster, name a boss, and plan 5 to 9 scenes that suit this player. Intensity must
never fall from one scene to the next, and its mean must be within {INTENSITY_TOLERANCE:g} of the one
given. A scene's groups take turns to attack. Fodder is weak and comes in groups of 3 to 5; strong
enemies and elites come in ones and twos. A scene's intent says how they come, in words such as
flanking, wedge, wall, column, swarm, weaving or sweeping.

Reply with one JSON object that fits this schema, and nothing else:
{json.dumps(Draft.model_json_schema())}"""


class NoDraft(Exception):
    """The model gave no valid draft."""


async def draft(
    client: LiveClient,
    profile: Mapping[str, float],
    intensity: float,
    seed: int,
    player: str | None = None,
) -> Draft:
    """An invalid draft goes back to the model with its error. The seed only tells requests apart."""
    rounded = {trait: round(value, 2) for trait, value in profile.items()}
    messages = [
        {"role": "system", "content": _BRIEF},
        {"role": "user", "content": json.dumps({"profile": rounded, "intensity": intensity})},
    ]
    account, schema = client.account, Draft.model_json_schema()
    for _ in range(MAX_DRAFTS):
        (request,) = chat_requests(
            account.endpoint, account.options, messages, str, schema, [seed], player
        )
        reply = await client.ask(request)
        if reply is None:
            raise NoDraft("the cap was reached" if account.cap_reached else "its requests failed")
        try:
            return Draft.model_validate(final_json(reply), context={"intensity": intensity})
        except (BadReply, ValidationError) as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
        correction = f"That draft is not valid: {problem}. Send it again in full, corrected."
        messages = [
            *messages,
            {"role": "assistant", "content": reply},
            {"role": "user", "content": correction},
        ]
    raise NoDraft(f"{MAX_DRAFTS} drafts were invalid, the last because of {problem}")
