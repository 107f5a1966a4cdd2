"""What a URL says of its page: a site files a story under /sports/high-schools/."""

import re
from urllib.parse import unquote

LONGEST = 160  # characters that are read of the folders, and of the last step
_SEPARATORS = re.compile(r"[\W_]+")
_EXTENSION = re.compile(r"(?:/index)?\.[a-z]{2,5}$")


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
    """The words of a page's folders. Its own name is left out, since the title has that.

    >>> section_of("http://a.org/sports/high-schools/a-late-win/"), section_of("")
    ('sports high schools', '')
    """
    return url_words(url)[0]
