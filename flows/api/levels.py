"""Commands that fit levels to players: bots, a profile, or a person in a browser."""

import contextlib
import json
import math
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, ModelArguments, job_options
from flows.events import catch_up
from infra.errors import PlaytellError
from infra.options import FILE, count, flag, stacked
from warehouse.query.results import Result

_MAX_CONSENT_BYTES = 100_000
_directing = stacked(
    job_options(),
    click.option(
        "--director",
        type=click.Choice(["procedural", "llm"]),
        default="procedural",
        show_default=True,
        help="Have rules draft the levels, or a language model.",
    ),
    shared.model_options,
)


class LevelCommands(WorkspaceCommands):
    @command
    @click.option(
        "--reader",
        metavar="NAME",
        default="posterior",
        show_default=True,
        help="Read the players of the arm `inferred` with this reader.",
    )
    @count("--players", "Put this many players in each tier of ability.", 1, 20_000)
    @flag("--replay", "Run the replay loop in place of the arms.")
    @count("--rounds", "Run the replay loop for this many rounds.", 1, 100)
    @shared.policy
    @_directing
    def adapt(
        self,
        reader: str,
        players: int | None,
        replay: bool,
        rounds: int | None,
        director: str,
        job: JobArguments,
        model: ModelArguments,
    ) -> Result:
        """Give each player a level of their own, and test that against controls.

        Example: playtell adapt

        Example: playtell adapt --replay --rounds 10
        """
        from flows.experiments.levels import ADAPTATION, REPLAY
        from flows.results import result_of
        from readers.choosing import entry_of

        needs_model = entry_of(reader).needs_model or director == "llm"
        if (replay or rounds) and reader != "posterior":
            raise PlaytellError(
                "The replay loop combines sessions, which only --reader posterior can."
            )
        model_options = model.to_options(needs_model)
        if bool(model_options) != needs_model:
            raise PlaytellError("--model NAME goes together with --director llm or --reader llm.")
        with self._lab(job, model_options) as lab:
            director_model = lab.model if director == "llm" else None
            if replay or rounds:
                runs = REPLAY.run(lab, each=players, rounds=rounds, model=director_model)
            else:
                runs = ADAPTATION.run(lab, reader_name=reader, each=players, model=director_model)
        return result_of(lab.workspace, runs)

    @command
    @shared.traits("Use this value of a trait. Give it for each trait.")
    @click.option("--profile", type=FILE, help="Use the profile in this JSON file.")
    @click.option("--player", metavar="ID", help="Use this player's profile.")
    @click.option("--session", metavar="ID", help="Use what is read from this one session.")
    @click.option(
        "--difficulty",
        type=click.FloatRange(0.01, 0.99),
        help="Aim at this difficulty, whoever plays.",
    )
    @click.option(
        "--refine/--no-refine",
        default=None,
        help="Tune the level with the reference bot. [default: with --difficulty]",
    )
    @flag("--paced", "Have enemy fire ease after each hit, and build while none comes.")
    @click.option(
        "--output", type=FILE, help="Write the level to this file. [default: standard output]"
    )
    @_directing
    def generate(
        self,
        trait: dict[str, float],
        profile: Path | None,
        player: str | None,
        session: str | None,
        difficulty: float | None,
        refine: bool | None,
        paced: bool,
        output: Path | None,
        director: str,
        job: JobArguments,
        model: ModelArguments,
    ) -> dict[str, Any] | None:
        """Make a level for a profile, a player or a session. For a plug-in, that is a difficulty.

        Example: playtell generate --player 5be0c1d2e3f4a5b6c7d8 --output level.json
        """
        from adaptation.tailoring import background_from, tailor
        from adaptation.tuning import tuner_of
        from flows.profiling import update_profile
        from infra.files import replace_file

        sources = [source for source in (trait, profile, player, session) if source]
        if len(sources) != 1:
            raise PlaytellError(
                "Give one of --trait (for each trait), --profile, --player or --session."
            )
        if difficulty is not None and math.isnan(difficulty):  # NaN passes click's range check.
            raise PlaytellError("--difficulty must be a number from 0.01 to 0.99.")
        needs_model = director == "llm"
        model_options = model.to_options(needs_model)
        if bool(model_options) != needs_model:
            raise PlaytellError("--director llm and --model NAME go together.")
        with self._lab(job, model_options) as lab:
            tuner = tuner_of(lab, lab.model, any_stored=True)
            background = background_from(tuner, update_profile, trait, profile, player, session)
            level = tailor(tuner, background, difficulty, refine, paced)
        if output:
            replace_file(output, f"{json.dumps(level, indent=1)}\n".encode())
        return None if output else level

    def next_difficulty(
        self, game: str, player: str | None = None, history: Iterable[Sequence[Any]] = ()
    ) -> float:
        """Give the difficulty of a player's next session, in a game with a CHALLENGE. It stores nothing of them.

        Args:
            game: Its FILE.py, or its name once that file has been used here.
            player: Whose stored profile and imported outcomes to start from. A new name is no error.
            history: Their sessions since, oldest first, each `(difficulty, measure)` or with its outcome third.
                An outcome that the game does not have is refused.
        """
        from adaptation.serving import next_difficulty

        catch_up(self.path)
        return next_difficulty(self.path, str(game), player, history)

    def win_chance(
        self, game: str, player: str | None, level: object, history: Iterable[Sequence[Any]] = ()
    ) -> float:
        """Give the chance that a player wins their next attempt at a level. It stores nothing of them.

        Args:
            game: A game whose attempts have been imported.
            player: Whose imported attempts to start from. A new name starts from the population.
            level: Its name. A new one is taken to be like the others.
            history: Their attempts that are not imported yet, oldest first, each `(level, won)`.
        """
        from adaptation.next_level import win_chances

        catch_up(self.path)
        return float(win_chances(self.path, str(game), player, [level], history)[0])

    def next_level(
        self,
        game: str,
        player: str | None,
        levels: Iterable[Any],
        target: float = 0.65,
        history: Iterable[Sequence[Any]] = (),
    ) -> Any:
        """Give the one of `levels` at which the player's `win_chance` is nearest to `target`."""
        from adaptation.next_level import next_level

        catch_up(self.path)
        return next_level(self.path, str(game), player, levels, target, history)

    @command
    @flag("--study", "Run the human study in place of free play.")
    @click.option("--consent", type=FILE, help="Show participants the consent text in this file.")
    @click.option(
        "--watch", metavar="SESSION", help="Only show this stored session, whoever played it."
    )
    @flag("--no-pacing", "Keep each level's fire as it starts.")
    @count("--seconds", "End every level after this many seconds, to try things out.", 3, 300)
    @count(
        "--port",
        "Listen on this port, or on any if it is 0. [default: 8765]",
        0,
        65535,
        default=8765,
    )
    @click.option(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="Listen on this address. Beyond loopback, a token is required.",
    )
    @click.option(
        "--token",
        metavar="TEXT",
        help="Require this token. [default: $PLAYTELL_TOKEN, else a random one]",
    )
    @click.option(
        "--allow-host",
        metavar="NAME",
        multiple=True,
        help="Answer to this host name too. You can repeat it.",
    )
    @job_options(without=["game"])
    def play(
        self,
        study: bool,
        consent: Path | None,
        watch: str | None,
        no_pacing: bool,
        seconds: int | None,
        port: int,
        host: str,
        token: str | None,
        allow_host: tuple[str, ...],
        job: JobArguments,
    ) -> None:
        """Play in a browser, see what was read from your play, and get a level made for you.

        Example: playtell play

        Example: playtell play --study --consent consent.txt
        """
        from infra.files import read_text

        if consent and not study:
            raise PlaytellError("--consent goes with --study.")
        text = read_text(consent, "consent file", _MAX_CONSENT_BYTES).strip() if consent else None
        if text == "":
            raise PlaytellError(f"The consent file {consent} is empty.")
        from adaptation.shooter.live.hosting import HostingOptions, hosting
        from adaptation.shooter.live.questions import CONSENT
        from infra.progress import note

        options = HostingOptions(
            host=host,
            port=port,
            token=token or os.environ.get("PLAYTELL_TOKEN") or None,
            hosts=allow_host,
            consent=(text or CONSENT) if study else None,
            seconds=seconds,
            watch=watch,
            no_pacing=no_pacing,
        )
        with hosting(job.to_job(self.path), options, click.echo) as server:
            note("Ready. Open the address above, and press Ctrl-C to stop.")
            with contextlib.suppress(KeyboardInterrupt):
                while server.is_alive():
                    time.sleep(0.5)
