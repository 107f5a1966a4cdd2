"""Where a site files a page: under /sports/high-schools/, under breadcrumbs, or under tags."""

import re
from urllib.parse import unquote

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.topic.match import Matcher
from t2s_project.scoring.topic.sketch import Sketch, with_members
from t2s_project.text.memo import Memo

TAGGED = 0.25  # what tags and a site's name count against a section; set by hand on the real webs
LONGEST = 160  # characters that are read of the folders, and of the last step
_SEPARATORS = re.compile(r"[\W_]+")
_EXTENSION = re.compile(r"(?:/index)?\.[a-z]{2,5}$")


class Sections:
    """Reads the names of sections against a topic. Many pages share each, so they are cached."""

    def __init__(self, matcher: Matcher, analyzer: Analyzer) -> None:
        def coverage(key: tuple[str, str]) -> float:
            text, language = key
            terms = analyzer.terms(matcher.unglued(text), language)
            return matcher.coverage(with_members(terms, language))

        self._coverages = Memo(coverage, 2000)

    def naming(self, page: Sketch, url: str) -> tuple[float, str]:
        """How well the page's best label names the topic, from 0 to 1; and that label.

        The coverage is squared, since /sports/ says little for "high school sports".
        """
        labels = page.labels
        trail = ", ".join(filter(None, (section_of(url), *labels.sections)))
        texts = (trail, 1.0), (", ".join(labels.tags), TAGGED), (labels.site, TAGGED)
        found = [(w * self._coverages[text, page.language] ** 2, text) for text, w in texts if text]
        return max(found, default=(0.0, ""))

    def site_naming(self, page: Sketch) -> float:
        """The same for its site's name alone."""
        return self._coverages[page.labels.site, page.language] ** 2


def url_words(url: str) -> tuple[str, str]:
    """The words of a URL's folders, and those of its last step with the query.

    >>> url_words("https://example.org/wiki/birds/Blue_Jay.html"), url_words("http://a.org/")
    (('wiki birds', 'Blue Jay'), ('', ''))
    """
    path, _, query = url.split("/", 3)[-1].partition("?")
    folders, _, last = _EXTENSION.sub("", path).rstrip("/").rpartition("/")
    first, second = (unquote(text) for text in (folders[-LONGEST:], f"{last} {query}"[:LONGEST]))
    return _SEPARATORS.sub(" ", first).strip(), _SEPARATORS.sub(" ", second).strip()


def section_of(url: str) -> str:
    """The words of a page's folders, without dates. Its own name is left to its title.

    >>> section_of("http://a.org/sports/high-schools/2031/a-late-win/"), section_of("")
    ('sports high schools', '')
    """
    return " ".join(word for word in url_words(url)[0].split() if not word.isdigit())
