"""Has the real Inspect write some logs with its mock model. Run it with no network: python -m tests.inspect_runs DIR"""

import os
import random
import signal
import sys
from pathlib import Path

import anyio
import inspect_ai
from inspect_ai import Task, task
from inspect_ai._eval.task.task import PreviousTask
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, mean, scorer, stderr
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import ToolError, tool

SAMPLES = 24
HOSTILE = "<script>alert(1)</script> '; DROP TABLE runs; -- {braces} NaN, Infinity"
BROKEN_FILE = "broken"  # while it is in the working folder, some samples raise an error


@tool
def calculator():
    async def execute(number: int):
        """Doubles a number.

        Args:
            number: The number.
        """
        return str(2 * number)

    return execute


@tool
def search():
    async def execute(number: int):
        """Looks a number up.

        Args:
            number: The number.
        """
        raise ToolError("Nothing was found.")

    return execute


def mock(name, calculates):
    """It calls one tool, and is then right if that was the calculator."""
    rng, model = random.Random(name), f"mockllm/{name}"

    def reply(messages, tools, choice, config):
        last = messages[-1]
        if last.role == "tool":
            output = ModelOutput.from_content(model, HOSTILE if last.error else last.text)
        else:
            function = "calculator" if rng.random() < calculates else "search"
            output = ModelOutput.for_tool_call(
                model, function, {"number": int(last.text.split()[1])}
            )
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(model, custom_outputs=reply, memoize=False)


@solver
def mishaps(cancel_at):
    async def solve(state, generate):
        if Path(BROKEN_FILE).exists() and state.sample_id in (3, 4) and state.epoch == 1:
            raise RuntimeError("The sandbox died.")
        if state.sample_id == cancel_at:
            os.kill(os.getpid(), signal.SIGINT)
            await anyio.sleep(30)
        return state

    return solve


@scorer(metrics=[accuracy(), stderr(cluster="passage")])
def doubled():
    async def score(state, target):
        if state.sample_id == 5:
            return Score(value=float("nan"))
        is_right = state.output.completion == target.text
        return Score(value="C" if is_right else "P" if state.sample_id % 4 == 0 else "I")

    return score


@scorer(metrics={"length": [mean()], "polite": [mean()]})
def style():
    async def score(state, target):
        return Score(value={"length": len(state.output.completion), "polite": "yes"})

    return score


@task
def doubling(setting="evaluation", shuffled=False, cancel_at=None):
    numbers = random.Random(1).sample(range(SAMPLES), SAMPLES) if shuffled else range(SAMPLES)
    samples = [
        Sample(
            f"Double {number} please. {HOSTILE}",
            target=str(2 * number),
            metadata={
                "passage": number // 2,
                "field": "odd" if number % 2 else "even",
                "huge": 2**70,
            },
        )
        for number in numbers
    ]
    steps = [mishaps(cancel_at), use_tools(calculator(), search()), generate()]
    return Task(MemoryDataset(samples), solver=steps, scorer=[doubled(), style()])


def run(folder, model, form="eval", task_args=None, **options):
    settings = {"log_dir": folder, "log_format": form, "display": "none", "epochs": 2}
    settings |= {"fail_on_error": False, "max_samples": 1} | options
    return inspect_ai.eval(doubling, model=model, task_args=task_args or {}, **settings)


def retry(folder, model):
    """As `eval_retry` does, but with a model that cannot be made again from its name."""
    (failed,) = list_eval_logs(folder)
    log = read_eval_log(failed)
    again = PreviousTask(log.eval.task_id, doubling(), {}, model, None, None, log, failed)
    inspect_ai.eval([again], model=model, log_dir=folder, display="none", epochs=2)


def main():
    Path(BROKEN_FILE).touch()
    for form in ("eval", "json"):
        run(form, mock("keen", 0.9), form)
        run(form, mock("lazy", 0.3), form)
    run("retried", mock("keen", 0.9), fail_on_error=True)
    Path(BROKEN_FILE).unlink()
    retry("retried", mock("keen", 0.9))
    run("regimes", mock("keen", 0.1), task_args={"setting": "evaluation"})
    run("regimes", mock("keen", 0.9), task_args={"setting": "deployment"}, tags=["deployment"])
    run("settings", mock("keen", 0.9))
    for seed in (1, 2):
        run("settings", mock("keen", 0.1), temperature=1.0, seed=seed)
    for regime, temperature in (("evaluation", 0), ("deployment", 1), ("deployment", 0)):
        settings = {"task_args": {"setting": regime}, "temperature": temperature, "epochs": 1}
        model = mock("keen", 0.1 if regime == "evaluation" else 0.9)
        run("crossed", model, message_limit=20 + temperature, **settings)
    run("shuffled", mock("sure", 1), task_args={"shuffled": True})
    run("cancelled", mock("keen", 0.9), task_args={"cancel_at": 10})


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
    os.chdir(sys.argv[1])
    main()
