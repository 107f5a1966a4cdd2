"""Times as users type them."""

import re
from datetime import UTC, datetime

from t2s_project.errors import InputError

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", re.ASCII)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_START_OF = {4: "-01-01", 7: "-01"}


def parse_time(text: str, now: float) -> float:
    """The Unix time of an ISO 8601 date, or of a duration before `now`.

    >>> parse_time("1970-01-02", 0), parse_time("2h", 10_000)
    (86400.0, 2800.0)
    """
    if (seconds := duration(text)) is not None:
        return max(0.0, now - seconds)
    moment = unix_time(text.strip())
    if moment is None:
        raise InputError(
            f"{text!r} is not a time. Give a date (2026-03-01), a date and time "
            "(2026-03-01T18:00, in UTC unless it has an offset) or a duration (30m, 24h, 7d, 2w)."
        )
    return moment


def duration(text: str) -> float | None:
    """The seconds in 90m, 24h, 7d and the like; None for other text."""
    match = _DURATION.fullmatch(text.strip().lower())
    return float(match[1]) * _SECONDS[match[2]] if match else None


def unix_time(iso: str) -> float | None:
    """None unless the text is ISO 8601. A year or a month stands for its start."""
    try:
        moment = datetime.fromisoformat(iso + _START_OF.get(len(iso), ""))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        return None
