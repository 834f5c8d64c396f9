import re
from pathlib import Path

import httpx2

from tests.support import wait_until


class PatientClient(httpx2.Client):
    """While its SQLite file is busy, Prefect answers 503 and hangs up. Its own clients ask again, as this does."""

    def __init__(self, url, login):
        headers = {"Connection": "close"}
        super().__init__(
            base_url=f"{url}/api", auth=login, trust_env=False, timeout=60, headers=headers
        )

    def request(self, *arguments, **options):
        ask = super().request
        return wait_until(
            lambda: (answer := ask(*arguments, **options)).status_code != 503 and answer, 60
        )


def signed_in(lines):
    """A client that does as the lines printed by `serve` say."""
    url = next(line for line in lines if line.startswith("Prefect: ")).split()[1]
    secret = Path(re.match(r"Sign in with the whole line in (.+?)\. ", next(lines))[1]).read_text()
    return PatientClient(url, tuple(secret.split(":")))
