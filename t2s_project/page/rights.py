"""What a page and its site say may be done with it. docs/rights.md names the specifications."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from msgspec import Struct

from t2s_project.page.document import Stated
from t2s_project.page.elements import squeeze
from t2s_project.page.head import Head, directives, json_ld_with
from t2s_project.page.layout import Layout
from t2s_project.page.links import Resolver
from t2s_project.page.urls import origin_of

TDMREP = "/.well-known/tdmrep.json"
USES = ("search", "ai-input", "ai-train")
_AI_USES = USES[1:]  # the TDM protocol's authors do not count search as mining
# What stands among the opt-outs for a source that has not been read, and the uses that it affects.
UNKNOWN = {"unknown:page": USES, "unknown:robots.txt": USES, "unknown:tdmrep.json": _AI_USES}
_PAGE, _ROBOTS, _TDMREP = UNKNOWN

# Content-Usage's labels for each use, narrowest first. Some are those of its earlier drafts.
_LABELS = {
    "search": ("search", "ai-output", "bots", "all"),
    "ai-input": ("ai-use", "ai-output", "bots", "all"),
    "ai-train": ("train-genai", "train-ai", "bots", "all"),
}
_FIELDS = ("content-signal", "content-usage")
_PAIR = re.compile(r"""(?<![^\s,])([\w-]+)(?:\s*=\s*("?\w*))?""")
_PATH = re.compile(r"(/\S*)?(.*)")
_MAX_LICENSE_LENGTH = 300


class Rule(NamedTuple):
    """Whether a use is refused on the paths that match. The first rule that matches counts."""

    pattern: str  # for fnmatch
    is_refused: bool


class SitePolicy(Struct, frozen=True):
    """What an origin's files say. None stands for one that has not been read."""

    robots: list[tuple[str, list[Rule]]] | None = None  # a use's rules, from one kind of line
    tdmrep: list[Rule] | None = None
    read_at: float = 0.0  # when both were last asked for


def opt_outs(
    url: str, headers: Mapping[str, str], stated: Stated | None, site: SitePolicy
) -> list[str]:
    """The uses that some signal refuses, then the sources that are unread and may refuse more.

    >>> opt_outs("https://example.org/", {"tdm-reservation": "1"}, Stated(), SitePolicy())
    ['ai-input', 'ai-train', 'unknown:robots.txt']
    """
    unread = {_PAGE: stated is None, _ROBOTS: site.robots is None, _TDMREP: site.tdmrep is None}
    stated = stated or Stated()
    path = _quoted(url.removeprefix(origin_of(url))) if site.robots or site.tdmrep else ""
    refused = {use for use, rules in site.robots or () if _refuses(rules, path)}
    for field in filter(headers.get, _FIELDS):
        refused.update(use for use, no in _preferences(field, headers[field]).items() if no)
    # The markup supersedes the header, and the header the file.
    tdm = stated.tdm or _reservation(headers.get("tdm-reservation", ""))
    is_reserved = tdm == "1" if tdm else _refuses(site.tdmrep or (), path)
    unread[_TDMREP] &= not tdm
    if is_reserved or stated.noai or "noai" in directives(headers.get("x-robots-tag", "")):
        refused.update(_AI_USES)
    return [use for use in USES if use in refused] + [name for name in UNKNOWN if unread[name]]


def bars(opt_outs: Iterable[str], use: str) -> bool:
    """Whether the use is refused, or may be by a source that has not been read."""
    return any(each == use or use in UNKNOWN.get(each, ()) for each in opt_outs)


def stated_in(markup: str, head: Head, layout: Layout, resolver: Resolver) -> Stated:
    found = _licenses(head, layout, resolver) if "icense" in markup else iter(())
    license = next(filter(None, found), None) or head.license
    return Stated(
        "noai" in head.robots,
        _reservation(head.meta.get("tdm-reservation", "")),
        squeeze(license)[:_MAX_LICENSE_LENGTH] or None,
    )


def robots_rules(text: str, robot: str) -> list[tuple[str, list[Rule]]]:
    """Of a robots.txt's lines for this robot, the longest path first and then the refusals."""
    ranked = defaultdict[tuple[str, str], list[tuple[int, bool, str]]](list)
    for field, value in _own_lines(text, robot.lower()):
        path, said = _PATH.findall(value)[0]
        for use, is_refused in _preferences(field, said).items():
            ranked[field, use].append((len(_quoted(path)), is_refused, _pattern(path)))
    return [
        (use, [Rule(pattern, no) for _, no, pattern in sorted(rules, reverse=True)])
        for (_, use), rules in ranked.items()
        if any(no for _, no, _ in rules)
    ]


def tdmrep_rules(body: bytes) -> list[Rule] | None:
    """None for JSON that is broken. Other text is a site's way of saying that it has no file."""
    text = body.decode(json.detect_encoding(body), "replace")
    if not text.lstrip().startswith(("[", "{")):
        return []
    try:
        entries = _listed(json.loads(text))
    except (ValueError, RecursionError):
        return None
    return [
        Rule(_pattern(entry["location"]), _reservation(str(entry.get("tdm-reservation"))) == "1")
        for entry in entries
        if isinstance(entry, dict) and isinstance(entry.get("location"), str)
    ]


def _own_lines(text: str, robot: str) -> list[tuple[str, str]]:
    """Those of the groups that RFC 9309 chooses, and any that stand before all groups."""
    if not re.search("(?i)content-(?:signal|usage)", text):
        return []
    groups: dict[str, list[tuple[str, str]]] = {"": [], "*": []}
    agents, has_rules = {""}, True
    for line in text.splitlines():
        field, colon, value = map(str.strip, line.partition("#")[0].partition(":"))
        if (field := field.lower()) == "user-agent":
            agents, has_rules = set() if has_rules else agents, False
            name = value.lower().strip("*") or "*"
            if name == "*" or re.search(rf"(?<![\w-]){re.escape(name)}", robot):
                agents.add(name)
                groups.setdefault(name, [])
        elif colon and field != "sitemap":
            has_rules = True
            for agent in agents if field in _FIELDS else ():
                groups[agent].append((field, value))
    return groups[""] + groups[max(groups, key=len)]


def _preferences(field: str, value: str) -> dict[str, bool]:
    """Whether each use is refused. Content-Usage settles all three, and Content-Signal may not."""
    said = dict(_PAIR.findall(value.lower()))
    if field == "content-signal":
        return {use: said[use] == "no" for use in USES if said.get(use) in ("yes", "no")}
    return {
        use: next((said[x] == "n" for x in labels if said.get(x) in ("y", "n")), False)
        for use, labels in _LABELS.items()
    }


def _reservation(value: str) -> str:
    """A value other than 0 or 1 counts as unset. Of a header that is repeated, 1 wins."""
    return max({"0", "1"}.intersection(value.replace(",", " ").split()), default="")


def _refuses(rules: Iterable[Rule], path: str) -> bool:
    return next((rule.is_refused for rule in rules if fnmatchcase(path, rule.pattern)), False)


def _pattern(path: str) -> str:
    """
    >>> _pattern("/é/*.pdf$"), _pattern("/%7Ea?")
    ('/%C3%A9/*.pdf', '/~a%3F*')
    """
    pattern = "*".join(map(_quoted, path.removesuffix("$").split("*")))
    return pattern if path.endswith("$") else f"{pattern}*"


def _quoted(path: str) -> str:
    """In one spelling, which has none of fnmatch's signs."""
    steps = path.encode(errors="replace").split(b"/")
    return "/".join(quote(unquote_to_bytes(step), safe="") for step in steps)


def _licenses(head: Head, layout: Layout, resolver: Resolver) -> Iterator[str | None]:
    """The page's own, and none of a picture's; the surest first."""
    yield head.license_link and resolver.url(head.license_link)
    for value in json_ld_with('"license"', head.json_ld):
        for node in (each for top in _listed(value) for each in _nodes(top)):
            if "Image" not in str(node.get("@type")):
                yield from map(_name, _listed(node.get("license")))
    for anchor in layout.anchors:
        is_license = "license" in anchor.element.get("rel", "").lower().split()
        if is_license and next(anchor.element.iterancestors("figure"), None) is None:
            yield resolver.url(anchor.href)


def _nodes(value: Any) -> list[dict[str, Any]]:
    graph = _listed(value.get("@graph")) if isinstance(value, dict) else []
    return [node for node in (value, *graph) if isinstance(node, dict)]


def _name(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("url") or value.get("@id") or value.get("name")
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
