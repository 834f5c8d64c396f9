"""Commands that read players: `read` and `profile`."""

import json
from dataclasses import replace

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, ModelArguments, job_options
from flows.api.read_arguments import ReadArguments, model_flags, refuse
from infra.options import FILE, NameValueOption, count, flag
from warehouse.query.results import Result


class ReadingCommands(WorkspaceCommands):
    @command
    @click.option(
        "--reader",
        metavar="NAME|FILE.py",
        multiple=True,
        help="Use likelihood, posterior, rule, featreg, linreg, nn1, knn5, gmm-soft, gmm-hard, llm, embreg, "
        "tendencies, skill, or your own file. You can repeat it. "
        "[default: likelihood for a game with a Player, skill for attempts, else with --logs posterior]",
    )
    @flag("--logs", "Read the game's imported sessions, and no test players.")
    @click.option(
        "--pool/--no-pool",
        default=None,
        help="Read people under a hierarchical model of their population, or each under the "
        "plug-in's priors alone. [default: --pool]",
    )
    @shared.policy
    @shared.where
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
        help="Test the posterior reader's intervals and out-of-distribution flag, its reach, or its choice of probes.",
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
    def read(self, arguments: ReadArguments, job: JobArguments, model: ModelArguments) -> Result:
        """Read the people in a game's logs, or score readers on simulated players whom they have not seen.

        Example: playtell read --game examples/reversal.py --logs

        Example: playtell read --reader featreg

        Example: playtell read --reader llm --model NAME --preset paper --dry-run
        """
        from flows import reading
        from flows.experiments.recovery import score_file
        from flows.results import result_of
        from readers.choosing import entry_of

        arguments.refuse_conflicts(job, model)
        if arguments.check:
            return self._run(arguments.check, job)
        if arguments.estimates:
            with self._lab(job) as lab:
                run_id = score_file(lab, arguments.estimates, arguments.name)
                return result_of(self._existing(), [run_id])

        language_model = model.to_options(any(entry_of(r).needs_model for r in arguments.reader))
        if not language_model:
            refuse(model_flags(model), "goes with a language model: give --model NAME")
        with self._lab(job, language_model) as lab:
            run_ids = reading.read(lab, arguments.to_settings(job))
        return result_of(lab.workspace, run_ids)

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
    def profile(
        self, player: str, precision: float, format: str, job: JobArguments
    ) -> Result | str:
        """Show a player's traits with intervals and evidence, and their tendencies in imported logs.

        The first use in a workspace may train the reader, which takes about a minute.

        Example: playtell profile 5be0c1d2e3f4a5b6c7d8 --format json
        """
        from flows.profiling import profile_of
        from warehouse.query.players import game_of

        workspace = self._existing()
        with self._lab(replace(job, game=job.game or game_of(workspace, player))) as lab:
            rows, result = profile_of(lab, player, precision)
        return json.dumps(rows, ensure_ascii=False) if format == "json" else result
