"""A plug-in's `CHECKS`: the user's own test statistics, for posterior predictive checks."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from infra.errors import PlaytellError
from sim.plugin.instance import Fields
from sim.plugin.source import FAULTS, PlugInSource, described, loaded, running
from warehouse.query.decisions import Decision


class OwnChecks(NamedTuple):
    """It travels to the actors as source."""

    source: PlugInSource

    def of_session(self, session: Sequence[Decision], whose: str) -> dict[str, float]:
        """Each check's value for the session. One that gives None or NaN does not apply to it, and is left out."""
        decisions = [
            one._replace(state=Fields(one.state), result=Fields(one.result)) for one in session
        ]
        values = {}
        for name, check in loaded(self.source).CHECKS.items():
            try:
                with running(self.source), np.errstate(all="ignore"):
                    value = check(list(decisions))
                    number = math.nan if value is None else float(value)
            except FAULTS as error:
                raise PlaytellError(
                    f"{Path(self.source.path).name}: the check {name!r}, which must return a number, "
                    f"{described(error, self.source).rstrip('.')}.\nIt shows with {whose}."
                ) from None
            if math.isfinite(number):
                values[name] = number
        return values
