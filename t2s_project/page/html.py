"""An HTML page as a Document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, filterfalse, islice, repeat, takewhile
from zlib import crc32

import ada_url

from t2s_project.page import embedded, signals
from t2s_project.page.content import ASIDE, CONTENT, NOISE, classify_runs
from t2s_project.page.dates import page_date
from t2s_project.page.document import Block, Challenge, Document, PageKind, Stated, is_stub
from t2s_project.page.elements import HEADINGS, squeeze
from t2s_project.page.head import Head, refresh_target
from t2s_project.page.indexes import is_index
from t2s_project.page.labels import site_labels, with_title
from t2s_project.page.language import page_language
from t2s_project.page.layout import Layout
from t2s_project.page.limits import MAX_TITLE_LENGTH, MAX_URL_LENGTH
from t2s_project.page.links import LinkList, Resolver, hreflangs
from t2s_project.page.preparing import prepare
from t2s_project.page.rights import stated_in
from t2s_project.page.scripted import Target, clicked, script_redirects, submitted
from t2s_project.page.traps import declares_housekeeping
from t2s_project.page.tree import Element, decode, html_tree, text_of

_THREAD_TYPES = re.compile(r'"(?:DiscussionForumPosting|QAPage)"')
_THREAD = re.compile(r"(?i)\bforums?\b|/(?:threads?|discussions?|questions|viewtopic|showthread)\b")
_REDIRECTING = 1000  # characters; a longer page's scripts leave it only on some condition
_OPENING_LINES = 3
_MOST_CLICKED = 500
_MOST_UNPLACED = 100
_MOST_REFERENCES = 10  # of feeds, and of RDF documents


class HtmlPage:
    """A page taken apart: what both its Document and its Markdown are made from."""

    def __init__(
        self,
        url: str,
        body: bytes,
        headers: Mapping[str, str],
        *,
        is_file: bool = False,
        truncated: str = "",
    ) -> None:
        """The markup of a file, such as Word's, is all content. `truncated` says what it lacks."""
        self._truncated = truncated
        encoding, self._markup = decode(url, body, headers.get("content-type", ""))
        self.url = url
        self.headers = headers
        self.root = html_tree(self._markup, body if encoding == "utf-8" else None)
        prepare(self.root)
        self.layout = Layout(self.root)
        self.head = Head(self.layout.noted)
        self.parts: list[int] = [CONTENT] * len(self.layout.runs)
        if not is_file:
            self.parts = classify_runs(url, self.layout, self._is_thread())
        headlines = (n for n, run in enumerate(self.layout.runs) if run.tag == "h1" and run.text)
        self._headline = next((n for n in headlines if self.parts[n] < NOISE), None)
        self.resolver = Resolver(_base_url(url, self.head.base), encoding)
        self.refresh = refresh_target(self.head.meta.get("refresh") or headers.get("refresh", ""))
        self._shown: str | None = None  # its text without scripts, once it has been given another
        self._description: int | None = None
        self._is_notice = False  # all that it says is that it needs its scripts
        self.fill_if_empty()

    def fill_if_empty(self) -> None:
        """Give a page that shows next to no text the one in its data, or else its description."""
        pairs = zip(self.layout.runs, self.parts, strict=True)
        sizes = accumulate(len(run.text) for run, part in pairs if part == CONTENT)
        if self._shown is not None or any(size > signals.LONGEST_SHELL for size in sizes):
            return
        shown, head = self._text(), self.head
        said = "\n".join(filterfalse(signals.is_waiting, shown.split("\n")))
        is_empty = is_stub(head.title, said if signals.has_app(head, self.root) else shown)
        size, markup = embedded.body(self.root, head.title, named_only=not is_empty)
        if size <= 2 * len(shown) or signals.is_paywalled(head, shown, ()):
            markup = embedded.description(head, said) if is_empty else ""
            self._description = crc32(markup.encode(errors="replace")) if markup else None
        self._is_notice = is_empty and not markup and said != shown
        if markup:
            self._shown = shown
            self._append(markup)

    def _append(self, markup: str) -> None:
        """To the tree, so that Markdown has it too. It replaces a notice, and its own teaser."""
        added = html_tree(markup.encode(errors="replace").decode())  # JSON has lone surrogates
        prepare(added)
        added.tag, text = "div", squeeze(text_of(added))
        self.root.append(added)
        for number, run in enumerate(self.layout.runs):
            if self.parts[number] == CONTENT:
                is_teaser = run.tag not in HEADINGS and run.text.rstrip(".…[] ") in text
                self.parts[number] = ASIDE if is_teaser or signals.is_waiting(run.text) else CONTENT
        self.layout = Layout(self.root)
        self.parts += [CONTENT] * (len(self.layout.runs) - len(self.parts))

    def _text(self) -> str:
        pairs = zip(self.layout.runs, self.parts, strict=True)
        return "\n".join([run.text for run, part in pairs if part == CONTENT and run.text])

    def other_headline(self, lines: list[int]) -> str:
        """A heading above the text or in its first lines, or `og:title`, that the title lacks."""
        above = [] if self._headline is None else [self._headline]
        runs = [self.layout.runs[line] for line in (*above, *lines[:_OPENING_LINES])]
        top = [*takewhile(lambda run: run.tag == "h1", runs)]  # the site's stands over the page's
        names = [run.text for run in (*reversed(top), *runs) if run.tag in ("h1", "h2", "h3")]
        names.append(self.head.meta.get("og:title", ""))
        texts = (squeeze(name)[:MAX_TITLE_LENGTH] for name in names)
        return next((text for text in texts if text.lower() not in self.head.title.lower()), "")

    def document(self) -> Document:
        """Everything that the page holds. Raises Challenge."""
        head, runs = self.head, self.layout.runs
        texts = [run.text for run in runs]
        # A named tuple's own constructor would take a thirtieth of the parse.
        pairs = zip(texts, [part == NOISE for part in self.parts], strict=True)
        blocks = list(map(tuple.__new__, repeat(Block), pairs))
        own_text = self._text()
        text = own_text if self._shown is None else self._shown
        heading = "" if self._headline is None else squeeze(runs[self._headline].text)
        title = (head.title or squeeze(head.meta.get("og:title", "")) or heading)[:MAX_TITLE_LENGTH]
        if signals.is_challenge(title, heading, text, texts, self._markup):
            raise Challenge
        is_error = signals.is_soft_error(title, heading, text)
        login_signs = signals.login_signs(title, heading, text, self.root)
        paywalled = signals.is_paywalled(head, text, texts)
        needs_scripts = signals.needs_scripts(head, text, self.root)
        stand_in = "login" if login_signs else "teaser" if paywalled or needs_scripts else ""
        links = LinkList(self.url)
        follow = "nofollow" not in head.robots
        if follow:
            self._add_anchors(links, blocks)
            self._add_clicked(links, blocks)
            redirects = script_redirects(self.root, self.layout) if len(text) < _REDIRECTING else ()
            onward = [self.refresh, *head.onward, *redirects]
            self._add_unplaced(links, blocks, onward, Block(title))
            self._add_unplaced(links, blocks, head.beside, Block("", noise=True))
        labels = site_labels(self.url, self._markup, self.layout, head, self.resolver)
        return Document(
            url=self.url,
            title=title,
            text=own_text,
            language=page_language(own_text or title, self._declared_language()),
            date=self._date(),
            canonical=self.resolver.url(head.canonical) if head.canonical else None,
            labels=with_title(labels, self.url, title, own_text),
            blocks=tuple(blocks),
            links=links.links(),
            unendorsed=frozenset(links.unendorsed),
            hreflangs=hreflangs(self.root, self.resolver) if "hreflang" in self._markup else {},
            listings=self._resolved(head.listings) if follow else (),
            rdf_links=self._resolved(head.rdf_links) if follow else (),
            noindex="noindex" in head.robots,
            stated=self.rights(),
            soft_error=is_error or login_signs > 1,
            stand_in=signals.error_kind(title, heading, text) if is_error else stand_in,
            form=self.form(),
            is_housekeeping=declares_housekeeping(self.root),
            paywalled=paywalled,
            needs_scripts=needs_scripts,
            is_filled=self._shown is not None,
            description=self._description,
            truncated=self._truncated or links.truncated,
        )

    def form(self) -> PageKind:
        """As in Document."""
        if self._is_notice:
            return "stub"
        title = self.head.title
        is_listing = is_index(self.url, title, self.layout, self.parts, self.resolver)
        return "listing" if is_listing else "article"

    def rights(self) -> Stated:
        return stated_in(self._markup, self.head, self.layout, self.resolver)

    def clicked(self) -> Iterator[Target]:
        return clicked(self.root, self.layout, self._markup)

    def _add_anchors(self, links: LinkList, blocks: list[Block]) -> None:
        resolve = self.resolver.page
        for anchor in self.layout.anchors:
            relations = anchor.element.get("rel", "").lower()
            if "sponsored" not in relations and (url := resolve(anchor.href)):
                is_endorsed = "nofollow" not in relations and "ugc" not in relations
                label = anchor.text or _picture_label(anchor.element)
                links.add(url, label, anchor.run, blocks[anchor.run].noise, is_endorsed)
                if links.truncated:
                    return

    def _add_clicked(self, links: LinkList, blocks: list[Block]) -> None:
        targets = chain(self.clicked(), submitted(self.layout))
        for href, label, element in islice(targets, _MOST_CLICKED):
            is_noise = next(element.iterancestors("nav", "footer", "header"), None) is not None
            links.add(self.resolver.page(href), label, len(blocks), is_noise, endorsed=False)
            blocks.append(Block(label[:MAX_TITLE_LENGTH], is_noise))

    def _date(self) -> str | None:
        runs, at = self.layout.runs, self._headline
        beside = [] if at is None else [run.text for run in runs[max(at - 1, 0) : at + 5]]
        headline = None if at is None else runs[at].element
        return page_date(self.root, self.layout.noted, headline, beside, self._declared_language())

    def _is_thread(self) -> bool:
        declared = any(_THREAD_TYPES.search(data[:2000]) for data in self.head.json_ld)
        return declared or bool(_THREAD.search(f"{self.url} {self.head.title}"))

    def _add_unplaced(
        self, links: LinkList, blocks: list[Block], hrefs: list[str], block: Block
    ) -> None:
        """Links that have no place in the text get a block of their own."""
        urls = [self.resolver.page(href) for href in hrefs[:_MOST_UNPLACED] if href]
        if any(urls):
            for url in urls:
                links.add(url, "", len(blocks), block.noise)
            blocks.append(block)

    def _resolved(self, hrefs: Iterable[str]) -> tuple[str, ...]:
        urls = filter(None, map(self.resolver.url, islice(hrefs, _MOST_REFERENCES)))
        return tuple(dict.fromkeys(urls))

    def _declared_language(self) -> str:
        return (
            self.root.get("lang")
            or self.root.get("xml:lang")
            or self.head.meta.get("content-language")
            or self.headers.get("content-language")
            or self.head.meta.get("og:locale", "")
        )


def _base_url(url: str, href: str | None) -> str:
    try:
        base = ada_url.join_url(url, href) if href else url
    except ValueError:
        return url
    return url if base.startswith(("data:", "javascript:")) or len(base) > MAX_URL_LENGTH else base


def _picture_label(link: Element) -> str:
    """What a screen reader would say for a link with no text."""
    label = link.get("aria-label") or link.get("alt") or link.get("title")
    if not label and (picture := next(link.iter("img"), None)) is not None:
        label = picture.get("alt")
    return squeeze(label or "")
