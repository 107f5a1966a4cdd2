"""A squarified treemap (Bruls, Huizing and van Wijk, 2000) of two levels of clusters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2s_project.reports.charts import Branch
from t2s_project.scoring.filing.hierarchy import ClassPath

COLOURS = 8
_MOST_TILES = 24  # in one box
_LEAST_SHARE = 0.004
_HEADING, _INSET, _LETTER, _PADDING = 26, 4, 7.2, 16  # pixels


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Tile(NamedTuple):
    """One rectangle. Those inside a group come after it."""

    box: Box  # in percent of the map
    path: ClassPath | None  # None for the pages that no other tile of its box stands for
    name: str
    pages: int
    colour: int
    role: str  # "group", "leaf", or "inner" for one inside a group
    lines: tuple[str, ...]  # as much of its name and count as fits


def treemap(root: Branch, width: float, height: float) -> list[Tile]:
    """The tiles for a map of about this many pixels."""
    while len(root.children) == 1 and root.children[0].pages == root.pages:
        if not root.children[0].children:
            break
        root = root.children[0]

    def tile(part: Branch, box: Box, colour: int, role: str) -> Tile:
        scale = (width, height, width, height)
        percent = Box(*(round(100 * v / whole, 3) for v, whole in zip(box, scale, strict=True)))
        lines = _lines(part, box._replace(height=_HEADING) if role == "group" else box)
        return Tile(percent, part.path or None, part.name, part.pages, colour, role, lines)

    tiles = []
    for number, (part, box) in enumerate(_divided(root, Box(0, 0, width, height))):
        colour = number % COLOURS if part.path else COLOURS
        is_group = bool(part.children) and box.width > 110 and box.height > 90
        tiles.append(tile(part, box, colour, "group" if is_group else "leaf"))
        if is_group:
            size = box.width - 2 * _INSET, box.height - _HEADING - _INSET
            inside = _divided(part, Box(box.x + _INSET, box.y + _HEADING, *size))
            tiles += [tile(child, place, colour, "inner") for child, place in inside]
    return tiles


def squarify(sizes: Sequence[float], box: Box) -> Iterator[Box]:
    """Fill the box with near-squares whose areas are in proportion to the sizes, all above 0.

    >>> [tuple(map(round, box)) for box in squarify([2, 1, 1], Box(0, 0, 40, 20))]
    [(0, 0, 20, 20), (20, 0, 20, 10), (20, 10, 20, 10)]
    """
    total = sum(sizes)
    areas = [size * box.width * box.height / total for size in sizes]
    x, y, width, height = box
    while areas:
        side, count = min(width, height), 1
        while count < len(areas) and _worst(areas[: count + 1], side) <= _worst(
            areas[:count], side
        ):
            count += 1
        row, areas = areas[:count], areas[count:]
        depth, along, upright = sum(row) / side, 0.0, width >= height
        for length in (area / depth for area in row):
            yield Box(x, y + along, depth, length) if upright else Box(x + along, y, length, depth)
            along += length
        if upright:
            x, width = x + depth, width - depth
        else:
            y, height = y + depth, height - depth


def _worst(row: Sequence[float], side: float) -> float:
    """The largest aspect ratio in a row of areas laid along a side."""
    squared_depth = (sum(row) / side) ** 2
    return max(max(row) / squared_depth, squared_depth / min(row))


def _divided(branch: Branch, box: Box) -> Iterator[tuple[Branch, Box]]:
    parts = [c for c in branch.children[:_MOST_TILES] if c.pages >= _LEAST_SHARE * branch.pages]
    if rest := branch.pages - sum(part.pages for part in parts):
        has_more = branch.hidden or len(parts) < len(branch.children)
        parts.append(Branch((), "the rest" if has_more else "in general", rest, (), 0))
    parts.sort(key=lambda part: -part.pages)
    return zip(parts, squarify([part.pages for part in parts], box), strict=True)


def _lines(part: Branch, box: Box) -> tuple[str, ...]:
    room, count = int((box.width - _PADDING) / _LETTER), f"{part.pages:,}"
    if room < 4 or box.height < _HEADING:
        return ()
    name = part.name if len(part.name) <= room else part.name.rpartition(" / ")[2]
    name = name if len(name) <= room else f"{name[: room - 1]}…"
    if box.height >= 44:
        return name, count
    return (f"{name} · {count}" if len(name) + len(count) + 3 <= room else name,)
