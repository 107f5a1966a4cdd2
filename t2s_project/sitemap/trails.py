"""Evidence from breadcrumbs, declared or recognised by how they behave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from t2s_project.sitemap.graph import Graph
from t2s_project.sitemap.site import NOWHERE, PackedGroup, unpack
from t2s_project.sitemap.votes import Vote

Trail = tuple[int, ...]
_LONGEST = 16 * 12  # bytes: sixteen entries


def trail_votes(graph: Graph) -> Iterator[Vote]:
    """Each step of a trail is the parent of the next, and the last is the page's."""
    slots: dict[int, dict[int, Trail]] = defaultdict(dict)
    arrows = set()
    for page in graph.members:
        declared = _pages(graph, graph.pages[page].trail, page)
        for group in graph.pages[page].groups:
            steps = _steps(graph, group, page)
            if group.named_trail:
                declared = max(declared, steps, key=len)
            elif graph.root in steps:
                # Other links may share the bar, before the way down from the home page.
                trail = steps[steps.index(graph.root) :]
                slots[group.slot][page] = max(slots[group.slot].get(page, ()), trail, key=len)
                if group.arrows:
                    arrows.add(group.slot)
        yield from _votes(declared, page, "declared breadcrumbs")
    for slot, trails in slots.items():
        if _are_trails(trails, slot in arrows):
            for page, trail in trails.items():
                if len(trail) > 1:
                    yield from _votes(trail, page, "breadcrumbs")
                else:  # a lone link home may be no trail at all
                    yield Vote(page, graph.root, "breadcrumbs", 0.3)


def _steps(graph: Graph, group: PackedGroup, page: int) -> Trail:
    if len(group.entries) > _LONGEST:
        return ()
    return _pages(graph, (number for number, _, _ in unpack(group.entries)), page)


def _pages(graph: Graph, numbers: Iterable[int], page: int) -> Trail:
    steps = dict.fromkeys(graph.page_of[number] for number in numbers)
    return tuple(step for step in steps if step not in (NOWHERE, page))


def _are_trails(trails: dict[int, Trail], arrows: bool) -> bool:
    """Whether a page's links here mostly extend those of the last page linked. A menu's do not."""
    longer = [trail for trail in trails.values() if len(trail) > 1]
    fitting = [trail for trail in longer if trails.get(trail[-1]) == trail[:-1]]
    ends = {trail[-1] for trail in fitting}
    return len(ends) >= (1 if arrows else 2) and 2 * len(fitting) > len(longer)


def _votes(trail: Trail, page: int, kind: str) -> Iterator[Vote]:
    for parent, child in pairwise((*trail, page)):
        yield Vote(child, parent, kind, 1.0 if child == page else 0.8)
