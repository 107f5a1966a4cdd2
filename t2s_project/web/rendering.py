"""What the routes share: the folder, the templates, the addresses, and highlighting terms."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote, urlencode

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment
from starlette.datastructures import FormData

from t2s_project.page.language import UNSPACED
from t2s_project.reports.report import environment
from t2s_project.service.data_folder import DataFolder
from t2s_project.service.states import AT_WORK
from t2s_project.service.topics import choices
from t2s_project.web.access import HAS_TOKEN
from t2s_project.web.forms import LABELS, Filled, in_labels, status_of

# Seconds for which a view waits for Redis or for slow work. A page reloads itself for the rest.
VIEW_TIMEOUT = 0.15
# Each of the unspaced characters is a term.
_TERM_SPAN = re.compile(rf"[{UNSPACED}]|[^\s!-/:-@\[-`{{-~\u2010-\u2027\u3001\u3002«»{UNSPACED}]+")
_CLAUSE_END = re.compile(r"[.,;:!?()\n。，]")


def _folder(request: Request) -> DataFolder:
    folder: DataFolder = request.app.state.folder
    if not request.app.state.access.token and folder.is_private():
        why = "The folder now holds pages from behind a login, which need a token."
        raise HTTPException(403, f"{why} Start `t2s serve` again.")
    return folder


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0)


Served = Annotated[DataFolder, Depends(_folder)]
Posted = Annotated[FormData, Depends(_form)]
# Empty for a visit. After a fault, the route that was posted to calls the view with the fields.
Shown = Annotated[Filled, Depends(lambda: Filled())]
PageNumber = Annotated[int, Path(ge=1, lt=2**63)]


def address(*parts: object, **query: Any) -> str:
    """A path on this server. Empty values are left out.

    >>> address("crawls", "a/b", path=("x", "y&z"), page=0)
    '/crawls/a%2Fb?path=x&path=y%26z'
    """
    path = "/".join(quote(str(part), safe="") for part in parts)
    fields = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"/{path}?{fields}" if fields else f"/{path}"


def cluster_address(
    crawl: str, path: Sequence[str], everything: bool = False, own: bool = False, offset: int = -1
) -> str:
    """With `own` or an offset, it leads to the list of pages."""
    fields = {"path": path, "all": int(everything), "own": int(own), "offset": max(offset, 0)}
    return address("crawls", crawl, "clusters", **fields) + "#pages" * (own or offset >= 0)


def text_of(template: str, **values: Any) -> str:
    return load_templates().get_template(template).render(**values)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A `form` that has an error gives the status."""
    error = values["form"].error if "form" in values else None
    return HTMLResponse(text_of(template, **values), status_of(error) if error else status)


def see(target: str) -> RedirectResponse:
    """The answer to a form, so that reloading does not send it again."""
    return RedirectResponse(target, 303)


@cache
def load_templates() -> Environment:
    templates = environment("t2s_project.web")
    templates.globals |= {"address": address, "cluster_address": cluster_address}
    templates.globals |= {"AT_WORK": AT_WORK, "LABELS": LABELS, "choices": choices}
    templates.globals |= {"has_token": HAS_TOKEN.get}
    templates.filters["in_labels"] = in_labels
    templates.filters["quoted"] = lambda value: shlex.quote(str(value))
    templates.filters["marked"] = marked_snippet
    for name in templates.list_templates(["html"]):
        templates.get_template(name)  # compiled now, so that no view's first visitor waits
    return templates


class MarkedText(NamedTuple):
    """A run of plain text. `kinds` says why it is marked, if it is."""

    text: str
    kinds: tuple[str, ...] = ()


def pieces(text: str, spans: Iterable[tuple[int, int, tuple[str, ...]]]) -> Iterator[MarkedText]:
    """The whole text, cut at the spans' edges. A span that overlaps the one before is skipped.

    >>> [piece.text for piece in pieces("a bird sang", [(2, 6, ("x",)), (4, 8, ("y",))])]
    ['a ', 'bird', ' sang']
    """
    done = 0
    for start, stop, kinds in spans:
        if start >= done:
            yield from (MarkedText(text[done:start]), MarkedText(text[start:stop], kinds))
            done = stop
    yield MarkedText(text[done:])


def marked_snippet(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[MarkedText]:
    return pieces(text, ((start, stop, ("query",)) for start, stop in spans))


def marked_lines(
    text: str, labels: Mapping[str, Sequence[str]], terms_of: Callable[[str], Sequence[str]]
) -> list[list[MarkedText]]:
    """The text's lines, with the labels of each kind marked. The longest phrase wins."""
    terms_of = cache(terms_of)

    def words_of(text: str) -> list[tuple[re.Match[str], str]]:
        return [(word, term) for word in _TERM_SPAN.finditer(text) for term in terms_of(word[0])]

    kinds: dict[tuple[str, ...], tuple[str, ...]] = {}
    for kind, names in labels.items():
        for phrase in filter(None, {tuple(term for _, term in words_of(name)) for name in names}):
            kinds[phrase] = (*kinds.get(phrase, ()), kind)
    lengths: dict[str, list[int]] = {}
    for phrase in sorted(kinds, key=len, reverse=True):
        lengths.setdefault(phrase[0], []).append(len(phrase))

    def spans(line: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        words = words_of(line)
        for place, (first, term) in enumerate(words):
            for length in lengths.get(term, ()):
                run, phrase = zip(*words[place : place + length], strict=True)
                if phrase in kinds and not _CLAUSE_END.search(line, first.start(), run[-1].end()):
                    yield first.start(), run[-1].end(), kinds[phrase]

    return [list(pieces(line, spans(line))) for line in text.split("\n") if line.strip()]
