"""Run by test_service.py, with a small disk mounted at the folder that it is given."""

import contextlib
import sys
from pathlib import Path

import playtell
from tests.adaptation.service.client import RunningService, attempts_of


def fill(file):
    with contextlib.suppress(OSError), file.open("wb", buffering=0) as filler:
        while True:
            filler.write(b"x" * 4096)


def main(disk):
    late = attempts_of("bo", [1] * 500)
    with RunningService(disk / "workspace") as service:
        service.record(attempts_of("ann", [1] * 5))
        before = service.traits("ann")
        fill(disk / "filler")
        for _ in range(3):
            answer = service.post(service.path("events"), json={"events": late})
            assert answer.status_code == 503, answer.text
            assert "disk is full" in answer.text
        assert service.traits("bo") == service.traits("nobody")
        assert service.traits("ann") == before
        assert service.next("ann", levels=["L1"])["level"] == "L1"
        (disk / "filler").unlink()
        assert service.record(late)["stored"] == len(late)
    assert len(playtell.open(disk / "workspace").sql("FROM attempts")) == len(late) + 5


if __name__ == "__main__":
    main(Path(sys.argv[1]))
