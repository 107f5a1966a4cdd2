"""What a page asks of crawlers, in its robots meta tags and X-Robots-Tag headers."""

import re

ROBOT_NAMES = frozenset(["robots", "t2s", "t2s-crawler", "scrapy", "*"])

_WITH_VALUE = frozenset(
    ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"]
)
_NAMED = re.compile(r"\s*([\w*-]+)\s*:(.*)")


def directives(value: str) -> set[str]:
    """Which of noindex and nofollow apply to us. A robot's name holds to the end of its line.

    >>> sorted(directives("max-image-preview: none, NoFollow, otherbot: noarchive, noindex"))
    ['nofollow']
    """
    words: set[str] = set()
    for line in value[:2000].lower().splitlines():
        ours = True
        for part in line.split(","):
            if named := _NAMED.match(part):
                if named[1] in _WITH_VALUE:
                    continue
                ours, part = named[1] in ROBOT_NAMES, named[2]
            if ours:
                words.update(part.replace(";", " ").split())
    both = {"noindex", "nofollow"}
    return both if "none" in words else both & words
