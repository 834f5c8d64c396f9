"""Commands that read players: `read` and `profile`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import job_options, lab_of, model_of, of_the_model
from infra.errors import PlaytellError
from infra.options import FILE, NameValueOption, count, flag
from warehouse.query.results import Result

if TYPE_CHECKING:
    from readers.interface import ReaderOptions
    from sim.lab import Lab

_WHICH = "Give either --reader NAME or --estimates FILE."


def _refuse(given: Mapping[str, Any], reason: str) -> None:
    for name in (name for name, value in given.items() if value):
        raise PlaytellError(f"--{name.replace('_', '-')} {reason}.")


def _read(
    lab: "Lab",
    names: Sequence[str],
    options: "ReaderOptions",
    test: int | None,
    logs: bool,
    describe: dict[str, str],
) -> list[str | None]:
    """Score the readers on simulated players, unless only logs are asked for or at hand. Then read any logs."""
    from flows.experiments import logs as people
    from flows.experiments.recovery import recover
    from readers.choosing import taking
    from readers.inputs.cohorts import imported_sessions
    from warehouse.games.description import IMPORTED

    runs = [people.fit_choices(lab)] if "tendencies" in names else []
    if not (names := [name for name in names if name != "tendencies"]):
        return runs
    worded, unplayed = taking("describe", names), lab.game.version == IMPORTED
    others = [name for name in taking("logs", names) if name not in worded]
    if (
        logs
        or describe
        or (
            unplayed
            if worded
            else others and not (lab.can_play or unplayed) and people.LOGS.holds(lab)
        )
    ):
        ids = imported_sessions(lab.workspace, lab.game)[:test] if test else []
        runs += (
            [people.read_logs(people.described(lab, describe), worded, options, ids)]
            if worded
            else []
        )
        if others:
            runs += people.read_and_check(lab, others, options, ids)
    else:
        runs.append(recover(lab, names, options, test))
        if others:
            runs += people.update_readings(lab, others, options)
    return runs


class ReadingCommands(WorkspaceCommands):
    @command
    @click.option(
        "--reader",
        metavar="NAME|FILE.py",
        multiple=True,
        help="Use likelihood, posterior, rule, featreg, linreg, nn1, knn5, gmm-soft, gmm-hard, llm, embreg, "
        "tendencies, or your own file. You can repeat it. "
        "[default: likelihood for a game with a Player, else with --logs posterior]",
    )
    @flag("--logs", "Read the game's imported sessions, and no test players.")
    @click.option(
        "--pool/--no-pool",
        default=None,
        help="Read people under a hierarchical model of their population, or each under the "
        "plug-in's priors alone. [default: --pool]",
    )
    @shared.policy
    @click.option(
        "--estimates", type=FILE, help="Score the numbers in this file, in place of a reader's."
    )
    @click.option(
        "--name", metavar="NAME", help="Give those estimates this name. [default: the file's]"
    )
    @count("--train", "Learn from this many sessions.", 12, 10_000)
    @count("--test", "Read this many sessions.")
    @flag("--ablation", "Read each session with and without its offers.")
    @click.option(
        "--check",
        type=click.Choice(["diagnostics", "transfer", "probing"]),
        help="Test the posterior reader's intervals and alarm, its reach, or its choice of probes.",
    )
    @click.option(
        "--describe",
        cls=NameValueOption,
        metavar="NAME=TEXT",
        help="Have llm read this trait in logs. You can repeat it.",
    )
    @job_options()
    @shared.style
    @click.option("--prompt", type=FILE, help="Give llm these instructions in place of ours.")
    @count("--repeats", "Have llm read each session this many times. [default: 3]", 1, 100)
    @shared.model_options
    @shared.delivery_options
    @click.option(
        "--export-requests", type=FILE, help="Write the unanswered requests as Batch JSONL."
    )
    @click.option(
        "--import-results", type=FILE, help="Take the answers from these Batch JSONL results."
    )
    def read(
        self,
        reader: Sequence[str],
        estimates: Path | None,
        name: str | None,
        check: str | None,
        **options: Any,
    ) -> Result:
        """Read the people in a game's logs, or score readers on simulated players whom they have not seen.

        Example: playtell read --game examples/reversal.py --logs

        Example: playtell read --reader featreg

        Example: playtell read --reader llm --model NAME --preset paper --dry-run
        """
        from flows.experiments.recovery import ablate, score_file
        from flows.results import result_of
        from readers.choosing import check_options, default_reader, entry_of
        from readers.interface import ReaderOptions
        from readers.materials import materials_for

        given, names = of_the_model(options), list(reader) or ["likelihood"]
        own = ReaderOptions(*map(options.pop, ReaderOptions._fields))
        test, logs, describe, ablation = map(options.pop, ("test", "logs", "describe", "ablation"))
        if estimates:
            _refuse(
                given | {"reader": reader, "check": check},
                "does not go with --estimates, which only scores a file",
            )
            with lab_of(self.path, options) as lab:
                return result_of(self._existing(), [score_file(lab, estimates, name)])
        _refuse({"name": name}, "goes with --estimates")
        if check:
            _refuse({"check": names != ["posterior"]}, "goes with --reader posterior alone")
            _refuse(given, "does not go with --check, whose sizes are the preset's")
            return self._run(check, shared.job_arguments_of(options))
        check_options(names, given | {"policy": options["policy"]})
        _refuse(
            {"ablation": ablation and (logs or describe)},
            "needs known traits, which logs do not have",
        )
        if not (model := model_of(options, any(entry_of(one).needs_model for one in names))):
            _refuse(of_the_model(options), "goes with a language model: give --model NAME")
        with lab_of(self.path, options, model=model) as lab:
            if not reader:
                if not (lab.game.player_traits or (logs and lab.game.traits)):
                    raise PlaytellError(_WHICH)
                names = [default_reader(materials_for(lab))]
            _refuse(
                {"policy": lab.job.policy and not lab.game.player_traits},
                f"picks one of a plug-in's PLAYERS, and {lab.game.name} has none",
            )
            lab.policy()
            runs = (
                [ablate(lab, names, own, test)]
                if ablation
                else _read(lab, names, own, test, logs, describe)
            )
        return result_of(lab.workspace, filter(None, runs))

    @command
    @click.argument("player")
    @click.option(
        "--precision",
        type=click.FloatRange(0.005, 0.5),
        default=0.1,
        show_default=True,
        help="Say how much more play a 90% interval of ± this needs.",
    )
    @click.option(
        "--format",
        type=click.Choice(["table", "json"]),
        default="table",
        show_default=True,
        help="Give tables, or JSON text.",
    )
    @job_options()
    def profile(self, player: str, precision: float, format: str, **options: Any) -> Result | str:
        """Show a player's traits with intervals and evidence, and their tendencies in imported logs.

        The first use in a workspace may train the reader, which takes about a minute.

        Example: playtell profile 5be0c1d2e3f4a5b6c7d8 --format json
        """
        from flows.profiling import profile_of
        from warehouse.query.players import game_of

        workspace = self._existing()
        with lab_of(
            self.path, options | {"game": options["game"] or game_of(workspace, player)}
        ) as lab:
            rows, result = profile_of(lab, player, precision)
        return json.dumps(rows, ensure_ascii=False) if format == "json" else result
