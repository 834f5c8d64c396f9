"""Importing a quarter of a gigabyte of Inspect's logs, and a whole one, in both formats."""

import json
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.output import show
from benchmarks.processes import playtell
from tests.support import BIN, without_network

LOG_BYTES = 250_000_000


def grown(template: dict, number: int) -> tuple[dict, list[str]]:
    """A real log's header under a new name, and enough copies of its samples, as JSON, to fill `LOG_BYTES`."""
    header = {key: value for key, value in template.items() if key not in ("samples", "reductions")}
    header["eval"] = header["eval"] | {"task_id": f"task{number}", "model": "mockllm/keen"}
    samples, size = [], 0
    while size < LOG_BYTES:
        own = {"id": len(samples), "epoch": 1, "input": f"Question {len(samples)}"}
        samples.append(json.dumps(random.choice(template["samples"]) | own, indent=2))
        size += len(samples[-1])
    return header, samples


def write_logs(folder: Path, template: dict, number: int) -> None:
    header, samples = grown(template, number)
    opening = json.dumps(header, indent=2).removesuffix("}")
    (folder / f"{number}.json").write_text(f'{opening}, "samples": [{",".join(samples)}]}}')
    with zipfile.ZipFile(
        folder / f"{number}.eval", "w"
    ) as archive:  # stored, so that it is as large on the disk
        archive.writestr("header.json", json.dumps(header))
        for place, sample in enumerate(samples):
            archive.writestr(f"samples/{place}_epoch_1.json", sample)


def refusal_s(folder: Path) -> float:
    with (
        zipfile.ZipFile(
            folder / "huge.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("samples/1_epoch_1.json", "w", force_zip64=True) as member,
    ):
        for _ in range(3000):
            member.write(bytes(10**6))
    began = time.monotonic()
    command = [BIN / "playtell", "import", folder / "huge.eval", "--game", "g", "--dry-run"]
    print(subprocess.run(command, capture_output=True, text=True).stderr)
    return time.monotonic() - began


def main(folder: Path) -> None:
    script = [sys.executable, "-m", "tests.inspect_runs", str(folder)]
    subprocess.run([*without_network(), *script], check=True)
    template = json.loads(min((folder / "json").iterdir()).read_text())
    for number in range(4):
        write_logs(folder, template, number)
    rows = []
    for form in ("eval", "json"):
        for count in (1, 4):
            files = [str(folder / f"{number}.{form}") for number in range(count)]
            cost = playtell(
                "import", *files, "--game", "g", "--workspace", f"{folder}/{form}{count}"
            )
            rows.append({"format": form, "gigabytes": count * LOG_BYTES / 1e9, **cost._asdict()})
    show(rows)
    print(f"An archive that unpacks to 3 GB is refused in {refusal_s(folder):.1f} s.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
