"""What a page says for each of its links."""

import re
from collections.abc import Container, Mapping
from itertools import repeat
from urllib.parse import unquote

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.memo import Memo
from t2s_project.page.document import Document
from t2s_project.scoring.topic.match import Matcher

SIGNALS = ("page", "block", "anchor", "noise", "trail")
POOLING = "mmxmx"
WINDOW = 120
_SEPARATORS = re.compile(r"[\W_]+")


class Witness:
    def __init__(self, analyzer: Analyzer, matcher: Matcher) -> None:
        self._analyzer, self._matcher = analyzer, matcher
        self._names = Memo(lambda key: matcher.naming(analyzer.terms(*key)), 50_000)

    def evidence(
        self,
        document: Document,
        language: str,
        relevance: float,
        trail: float,
        skip: Container[str],
    ) -> list[tuple[str, tuple[float, ...]]]:
        found = []
        for url, anchor, place in document.links:
            if url in skip:
                continue
            text, noise = document.blocks[place]
            start = max(text.find(anchor), 0)
            words = self._analyzer.terms(
                text[max(start - WINDOW, 0) : start + len(anchor) + WINDOW], language
            )
            density = sum(map(self._matcher.terms.get, words, repeat(0.0))) / (len(words) + 5)
            slug = _SEPARATORS.sub(" ", unquote(url.rstrip("/").rpartition("/")[2]))
            name = max(self._names[anchor[:200], language], self._names[slug, language])
            block = 0.0 if noise else density / (density + 0.1)
            found.append((url, (0.0 if noise else relevance, block, name, float(noise), trail)))
        return found
