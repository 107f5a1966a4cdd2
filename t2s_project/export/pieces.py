"""A stored page in its headings, paragraphs and tables, which takes a parse of its body."""

from contextlib import suppress

from t2s_project.page.document import PageError
from t2s_project.page.markdown import from_text, markdown_pieces
from t2s_project.page.parse import html_page
from t2s_project.page.units import TextUnit, text_pieces
from t2s_project.store.model import Page
from t2s_project.store.outlines import stored_cutter
from t2s_project.store.store import Store


def stored_pieces(
    store: Store, page: Page, is_markdown: bool = False, link_targets: bool = False
) -> list[TextUnit]:
    (headers, body), text = store.response(page.id), store.text(page.id)
    cutter = stored_cutter(store, page.id)
    with suppress(PageError):
        if is_markdown:
            return markdown_pieces(page.url, body, headers, cutter, link_targets=link_targets)
        return list(text_pieces(text, html_page(page.url, body, headers, cutter)))
    return from_text(text.split("\n")) if is_markdown else list(text_pieces(text, None))
