"""The sections of a stored text. Its headings take a parse of the body, so they are kept."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import msgpack

from t2s_project.store.store import Store

KIND = "headings"


class Heading(NamedTuple):
    lines: str  # as the text has it
    level: int
    title: str
    anchor: str
    start: int = 0  # an earlier line may read the same, as in a table of contents


class Section(NamedTuple):
    start: int  # of its heading
    body: int
    stop: int
    headings: tuple[str, ...] = ()  # from the top down
    anchor: str = ""  # of the nearest of them that has one


def headings_of(store: Store, page: int) -> list[Heading]:
    def make(_: int) -> bytes:
        from t2s_project.export.pieces import stored_pieces  # the parsers are slow to import

        padded, done, found = f"\n{store.text(page)}\n", 0, []
        for piece in stored_pieces(store, store.page(page)):
            if (start := padded.find(f"\n{piece.text}\n", done)) >= 0:
                done = start + 1 + len(piece.text)
                if piece.level:
                    found.append(Heading(piece.text, piece.level, piece.title, piece.anchor, start))
        return msgpack.encode(found)

    stamp, text, body = store.packed_page(page)
    (packed,) = store.derived.values(KIND, page, stamp, [text + body], make)
    return msgpack.decode(packed, type=list[Heading])


def sections(text: str, headings: list[Heading]) -> Iterator[Section]:
    r"""Those that have text of their own.

    >>> found = sections("Owls\nThey hunt.\nDiet\nMice.", [Heading("Diet", 2, "Diet", "diet")])
    >>> [(section.body, section.stop, section.anchor) for section in found]
    [(0, 16, ''), (21, 26, 'diet')]
    """
    padded, path, start, body = f"\n{text}\n", list[Heading](), 0, 0
    for heading in (*headings, None):
        stop = len(text)
        if heading:
            stop = padded.find(f"\n{heading.lines}\n", max(body, heading.start))
        if stop > body:
            anchor = next((each.anchor for each in reversed(path) if each.anchor), "")
            yield Section(start, body, stop, tuple(each.title for each in path), anchor)
        if heading and stop >= 0:
            path = [*(above for above in path if above.level < heading.level), heading]
            start, body = stop, stop + len(heading.lines) + 1
