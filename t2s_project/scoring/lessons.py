"""What a crawl remembers of its pages. Its size is bounded, however long the crawl."""

from collections.abc import Sequence

from msgspec import Struct, msgpack

from t2s_project.scoring.links.ranking import Ranking
from t2s_project.scoring.topic.relevance import Insight
from t2s_project.scoring.topic.sketch import Sketch

FIRST = 100  # the seeds and their neighbours, which anchor the topic
SAMPLED = 200
LATEST = 100
MAX_SEEDS = 50


class Lesson(Struct, frozen=True, array_like=True):
    """What one page teaches."""

    key: int  # the sketch's
    sketch: bytes  # packed, since most of a long crawl's are never opened
    host: str
    relevance: float
    trial: bytes  # of the link that led here; empty for a seed


class State(Struct, frozen=True):
    """All that the workers share."""

    insight: Insight = Insight()
    ranking: Ranking | None = None
    sites: dict[str, tuple[float, int]] = {}
    trials: bytes = b""
    lessons: tuple[Lesson, ...] = ()


def next_lesson_at(pages: int) -> int:
    """The page count at which the next learning is due: often at first, then ever more rarely."""
    return pages + min(max(3, pages // 4), 2000)


def keep_lessons(lessons: Sequence[Lesson]) -> tuple[Lesson, ...]:
    """The first pages, the latest, and an even sample of those between; each text once."""
    distinct: dict[int, Lesson] = {}
    for lesson in lessons:
        distinct.setdefault(lesson.key, lesson)
    first, rest = list(distinct.values())[:FIRST], list(distinct.values())[FIRST:]
    between = sorted(rest[:-LATEST], key=lambda lesson: lesson.key)[:SAMPLED]
    return (*first, *between, *rest[-LATEST:])


def open_sketches(lessons: Sequence[Lesson]) -> tuple[list[Sketch], list[Sketch]]:
    """All the pages, and the first seeds."""
    pages = [msgpack.decode(lesson.sketch, type=Sketch) for lesson in lessons]
    seeds = [page for page, lesson in zip(pages[:FIRST], lessons, strict=False) if not lesson.trial]
    return pages, seeds[:MAX_SEEDS]
