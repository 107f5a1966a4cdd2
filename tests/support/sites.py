"""Sites that change from night to night, and know what a crawl of them should hold."""

from t2s_project.page.parse import parse_page
from tests.support.web import (
    SITE_FILES,
    Answer,
    bird_page,
    challenge,
    hang_up,
    html,
    login_wall,
    redirect,
    tax_page,
)

HOSTS = 3
TROUBLES = {
    "outage": hang_up,
    "challenge": challenge,
    "login": login_wall,
    "error page": html("Service unavailable", "Please come back later."),
    "noindex": html("Birds", "Staging.", head='<meta name="robots" content="noindex">'),
    "holding page": redirect("/holding"),
    **{f"HTTP {status}": Answer(status=status) for status in (403, 404, 410, 500, 502)},
}


class Sites:
    """Each host's front page links to its other pages."""

    def __init__(self, web, chance, size=6):
        self.web, self.chance, self.serial = web, chance, 0
        self.pages = [{f"/p{n}": self._new() for n in range(size)} for _ in range(HOSTS)]
        self.removed = [{} for _ in range(HOSTS)]
        self.troubles = {}
        web.fallback = self._answer

    def change(self):
        for pages, removed in zip(self.pages, self.removed, strict=True):
            for path in self.chance.sample(sorted(pages), 2):
                match self.chance.choice("edit add remove restore leave copy".split()):
                    case "edit":
                        pages[path] = self._new()
                    case "add":
                        pages[f"/p{self.serial + 10}"] = self._new()
                    case "remove" if len(pages) > 5:
                        removed[path] = pages.pop(path)
                    case "restore" if removed:
                        pages.update([removed.popitem()])
                    case "leave" if sum("Tax law" in page for page in pages.values()) < 2:
                        pages[path] = self._new(tax_page)
                    case "copy":
                        others = self.chance.choice(self.pages).values()
                        pages[path] = self.chance.choice([p for p in others if "Tax" not in p])

    def true_feed(self):
        """The text by URL, of each page on the topic that is no copy of a shorter URL's."""
        everything = {
            self.web.url(path, host): page
            for host in range(HOSTS)
            for path, page in self._site(host).items()
            if "Tax law" not in page
        }
        first = {}
        for url in sorted(everything, key=lambda url: (len(url), url)):
            first.setdefault(parse_page(url, everything[url].encode(), {}).text, url)
        return {url: text for text, url in first.items()}

    def _new(self, kind=bird_page):
        self.serial += 1
        return kind(self.serial)

    def _site(self, host):
        return self.pages[host] | {"/": bird_page(f"front {host}", self.pages[host])}

    def _answer(self, hit):
        host = int(hit.host[-1]) - 1
        trouble = self.troubles.get((host, hit.path)) or self.troubles.get(host)
        if trouble == "holding page" and hit.path == "/holding":
            return html("Moving", "We are moving house.")
        if trouble and (hit.path not in SITE_FILES or trouble == "outage"):
            answer = TROUBLES[trouble]
            return answer(hit) if callable(answer) else answer
        if (page := self._site(host).get(hit.path)) is None:
            return Answer(status=404)
        tag = f'"{hash(page)}"'
        is_known = host == 0 and hit.headers.get("If-None-Match") == tag
        return Answer(status=304) if is_known else Answer(page, headers={"ETag": tag})
