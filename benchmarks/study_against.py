"""The default study against that of an earlier commit, in interleaved pairs: python -m benchmarks.study_against REF"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import playtell

ROOT = Path(__file__).parents[1]


def seconds_of(source: Path, preset: str = "standard") -> float:
    with tempfile.TemporaryDirectory() as workspace:
        options = "--preset", preset, "--workspace", workspace
        return playtell("study", *options, every_s=5, PYTHONPATH=str(source)).seconds


def main(commit: str, pairs: str = "3") -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for source in (Path(folder), ROOT):
            seconds_of(source, "quick")  # which compiles its kernels
        ratios = []
        for _ in range(int(pairs)):
            earlier, now = seconds_of(Path(folder)), seconds_of(ROOT)
            ratios.append(now / earlier)
            print(f"{earlier:.1f} s at {commit}, and {now:.1f} s now", flush=True)
    print(f"median ratio {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
