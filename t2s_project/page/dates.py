"""The dates that pages state, as ISO 8601."""

import re
from datetime import date, datetime
from email.utils import parsedate_to_datetime

_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d))", re.ASCII)
_WRITTEN = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")


def iso_date(stated: str) -> str | None:
    """A day, with its time and zone where the page gives them; None if it is no date.

    >>> iso_date("2024/3/9"), iso_date("Sat, 09 Mar 2024 10:30:00 GMT"), iso_date("soon")
    ('2024-03-09', '2024-03-09T10:30:00+00:00', None)
    """
    stated = stated.strip()[:60]
    for read in (_iso_moment, _numeric_day, parsedate_to_datetime, _written_day):
        try:
            found = read(stated)
        except (ValueError, OverflowError):
            continue
        if found is not None and 1000 <= found.year < 2200:  # others are placeholders
            return found.isoformat()
    return None


def _iso_moment(stated: str) -> date | None:
    return datetime.fromisoformat(stated).replace(microsecond=0) if ":" in stated else None


def _numeric_day(stated: str) -> date | None:
    match = _DAY.match(stated)
    return date(*(int(part) for part in match.groups() if part)) if match else None


def _written_day(stated: str) -> date | None:
    for layout in _WRITTEN:
        try:
            return datetime.strptime(stated, layout).date()
        except ValueError:
            continue
    return None
