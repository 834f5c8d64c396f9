"""Converting values for JSON and CSV. Text that a spreadsheet would run as a formula is escaped."""

import datetime
import decimal
import json
import math
import re
from typing import Any

FORMULA = r"^([\t\r]|\s*[=+\-@])"
_FORMULA = re.compile(FORMULA)


def plain(value: Any) -> Any:
    """Convert a value to JSON's types."""
    if isinstance(value, decimal.Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, bool | int | str) else str(value)


def as_text(value: Any) -> str:
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def spreadsheet_cell(value: Any) -> str:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return "" if plain(value) is None else as_text(value)
