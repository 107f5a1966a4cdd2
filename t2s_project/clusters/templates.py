"""The final filing's first step: each site's template is learned, and its pages follow it.

A worker leaves out the template as far as it knows it. Only pages whose lines the final one
divides in another way are read again, which as a rule are the first few of a site.
"""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from t2s_project.clusters.reanalysis import TermReader
from t2s_project.errors import T2SError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document, PageError
from t2s_project.page.outline import Outline, line_hash
from t2s_project.page.parse import parse_page
from t2s_project.page.template import Template, learn
from t2s_project.store.outlines import Outlines, Reading, StoredOutline, stored_templates
from t2s_project.store.records import pack_terms
from t2s_project.store.store import Store
from t2s_project.text.fingerprints import fingerprint

_SURE = 20  # pages; fewer new ones are joined by old ones, and fewer old ones may be overruled
_BATCH = 500


def follow_templates(
    store: Store, crawl: str, knowledge: Knowledge, analyzer: Analyzer
) -> set[int]:
    """Returns the pages that had been filed before, and now have another text but no news."""
    outlines, recut = Outlines(store, crawl), set[int]()
    if not outlines.new_sites():
        return recut
    released = _released(store, outlines.missing())
    while added := list(islice(released, _BATCH)):
        outlines.add(added)
    templates = _learned(store, crawl, sites := outlines.new_sites())
    reader = TermReader(store, crawl, knowledge, analyzer)

    def readings() -> Iterator[tuple[StoredOutline, Reading | None]]:
        for site in sites:
            template = templates.get(site, Template())
            for stored in outlines.new_pages(site):
                is_due = stored.has_drifted or template.cut(stored.outline) != stored.outline.cut
                yield stored, _read(store, reader, stored, template) if is_due else None

    pending = readings()
    while batch := list(islice(pending, _BATCH)):
        recut.update(outlines.settle(batch))
    return recut


def _released(store: Store, pages: list[int]) -> Iterator[tuple[int, Outline]]:
    """Such a page only loses the template's lines, since its text may have been edited."""
    for page in pages:
        if found := _parsed(store, page, Template()):
            document, outline = found
            stored = store.page(page).title, store.text(page)
            yield page, replace(outline, is_edited=(document.title, document.text) != stored)


def _learned(store: Store, crawl: str, sites: list[int]) -> dict[int, Template]:
    """A site keeps what it had, since pages from before its redesign may still be stored."""
    outlines, templates = Outlines(store, crawl), dict(stored_templates(store, crawl).stored)
    changed = []
    for site in sites:
        old, new = templates.get(site, Template()), learn(outlines.sample(site, _SURE))
        filed = outlines.count(site, are_filed=True, most=_SURE)
        is_overruled = filed < min(_SURE, outlines.count(site, are_filed=False, most=_SURE))
        if (new := new if is_overruled else old | new) != old:
            templates[site] = new
            changed.append(site)
    outlines.save(templates, changed)
    return templates


def _parsed(store: Store, page: int, template: Template) -> tuple[Document, Outline] | None:
    try:
        headers, body = store.response(page)
        document = parse_page(store.page(page).url, body, headers, template.cut)
    except (PageError, T2SError):  # a damaged page must not hold up the others
        return None
    return (document, document.outline) if document.outline else None


def _read(
    store: Store, reader: TermReader, stored: StoredOutline, template: Template
) -> Reading | None:
    if not (found := _parsed(store, stored.id, template)):
        return None
    (document, outline), page, response = found, store.page(stored.id), store.response(stored.id)
    if stored.outline.is_edited:
        text = _edited(store.text(page.id), document, outline, stored.outline)
        document = replace(document, title=page.title, text=text, language=page.language)
        outline.is_edited = True
    terms = reader.of_parts(replace(page, language=document.language), document.text, response)
    terms = replace(terms, labels=document.labels)
    document = replace(document, language=document.language or terms.language)
    return Reading(document, outline, pack_terms(terms), fingerprint(document, terms))


def _edited(text: str, document: Document, new: Outline, old: Outline) -> str:
    """A text that a pipeline has edited loses the template's lines, and gains none."""
    unwanted = set(new.cut_texts).difference(old.cut_texts)
    for block in document.blocks:
        if line_hash(block.text) in unwanted:
            text = f"\n{text}\n".replace(f"\n{block.text}\n", "\n", 1)[1:-1]
    return text
