"""An HTML page as a Document."""

from t2s_project.page.content import classify_runs
from t2s_project.page.document import Block, Document, Link
from t2s_project.page.hints import Hint
from t2s_project.page.layout import Layout, squeeze
from t2s_project.page.tree import html_tree
from t2s_project.page.urls import canonical_url


def parse_html(url: str, markup: str) -> Document:
    """Parse decoded markup."""
    root = html_tree(markup)
    layout = Layout(root)
    parts = classify_runs(layout)
    blocks = [Block(r.text, p is Hint.NOISE) for r, p in zip(layout.runs, parts, strict=True)]
    text = "\n".join(r.text for r, p in zip(layout.runs, parts, strict=True) if p is Hint.CONTENT)
    blocks = blocks or [Block("")]
    links: dict[str, Link] = {}
    for anchor in layout.anchors:
        target = canonical_url(anchor.href, url)
        if target and target != url:
            known = links.get(target)
            if known is None or blocks[known.block].noise:
                links[target] = Link(target, anchor.text, min(anchor.run, len(blocks) - 1))
    return Document(
        url=url,
        title=squeeze(root.findtext(".//title") or ""),
        text=text,
        language=root.get("lang", "")[:2].lower(),
        blocks=tuple(blocks),
        links=tuple(links.values()),
    )
