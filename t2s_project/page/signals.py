"""Soft 404s and other pages that are not what they seem: challenges, walls and empty shells."""

import re
from collections.abc import Iterable, Mapping

from lxml import etree

from t2s_project.page.head import Head
from t2s_project.page.tree import Element

# A page with more main text than this is about errors or subscriptions, and is not one.
_LONGEST_ERROR = 1500
_LONGEST_TEASER = 3000
LONGEST_SHELL = 400
_NEXT_TO_NOTHING = 100

_THING = r"(?:page|file|article|document|content|post|product|resource|url|item)"
_GONE = (
    r"(?:(?:was |is )?not (?:found|available)|(?:does not|doesn.t|no longer) exists?"
    r"|(?:can.?t|cannot|could not|couldn.t) be found|is no longer available|(?:is )?unavailable"
    r"|has been (?:removed|deleted))"
)
_MISSING = (
    rf"(?:(?:the|this|that) )?(?:requested )?{_THING} "
    rf"(?:(?:that )?you(?: are|.re| were| have)? (?:looking for|requested) )?{_GONE}"
    rf"|(?:we )?(?:can.?t|cannot|could not|couldn.t) find (?:the|this|that) {_THING}"
    r"|p[aá]gina n(?:o|ão) encontrada|(?:la |esta )?página no existe|pagina non trovata"
    r"|page (?:introuvable|non trouvée)|seite (?:wurde )?nicht gefunden|pagina niet gevonden"
    r"|страница не найдена|страница не существует|сторінку не знайдено|nie znaleziono strony"
    r"|页面不存在|页面未找到|找不到页面|找不到網頁|ページが見つかりません(?:でした)?"
)
_STATUS = r"(?:(?:http )?(?:error|erreur|fehler|erro|errore|ошибка) )?(?:40[0134]|410|429|50[0234])"
_FAILURE = (
    r"(?:not|nothing) found|error|an error (?:has )?occurred|something went wrong|forbidden"
    r"|access denied|(?:internal )?server error|service (?:temporarily )?unavailable|bad gateway"
    r"|too many requests|gateway time-?out|(?:in )?maintenance mode|request rejected"
    r"|(?:we.ll|we will) be (?:right )?back(?: soon| shortly)?|temporarily unavailable"
    r"|access to this page has been denied"
    r"|(?:this )?(?:account|site) (?:has been )?suspended|(?:this )?domain (?:is )?for sale"
    r"|(?:site )?(?:under|down for) maintenance|error establishing a database connection"
)
_APOLOGY = r"(?:(?:oops|whoops|(?:we.re )?sorry)\W+)?"
_ERROR_HEADING = re.compile(
    rf"{_APOLOGY}(?:{_STATUS}(?: error)?|(?:{_STATUS}\W+)?(?:{_MISSING}|{_FAILURE}))(?:\W+404)?\W*"
)
_ERROR_SENTENCE = re.compile(
    rf"^{_APOLOGY}(?:but )?(?:{_MISSING}|there has been a critical error|fatal error: uncaught)"
    r"|\bis (?:currently )?(?:undergoing|down for|under) (?:scheduled |planned )?maintenance",
    re.M,
)
_NOT_THERE = re.compile(rf"{_MISSING}|\b4(?:04|10)\b|(?:not|nothing) found")
_LOGIN = r"(?:please )?(?:log|sign)[ -]?(?:in|on)|anmeld(?:en|ung)|connexion|iniciar sesión|вход"
_LOGIN_HEADING = re.compile(rf"(?:{_LOGIN}|authentication|members only)(?: required| to .*)?\W*")
_LOGIN_SENTENCE = re.compile(
    r"^(?:please (?:log|sign) ?in to (?:continue|view|see|read|access)"
    r"|you (?:must|need to|have to) (?:be (?:logged|signed)|log|sign)[ -]?in to)",
    re.M,
)

_LONGEST_CHALLENGE = 2500
_LARGEST_CHALLENGE = 100_000  # characters of markup
_PROOF = (
    r"(?:please )?(?:making sure|verify(?:ing)?|confirm|prove) (?:that )?you(?:.re| are) "
    r"(?:not a (?:ro)?bot|(?:a )?human)"
    r"|(?:checking|verifying) (?:your (?:browser|connection)|if the site connection is secure)"
    r"(?: before [^\n]*)?|(?:please )?enable javascript and cookies to continue"
    r"|please wait while your request is being verified"
)
_CHALLENGE_HEADING = re.compile(
    rf"(?:{_PROOF}|just a moment|one moment, please|attention required|client challenge"
    r"|are you a (?:robot|human)|(?:human|bot) verification|robot check|ddos-guard"
    r"|pardon our interruption|vercel security checkpoint)\W*"
)
_PROOF_HEADING = re.compile(rf"(?:{_PROOF}|client challenge)\W*")
_CHALLENGE_SENTENCE = re.compile(rf"(?:{_PROOF})(?:[.!…]|$)")
# Of Anubis, Cloudflare, DataDome, Imperva, PerimeterX, SiteGround and Sucuri.
_CHALLENGE_MARKUP = re.compile(
    r"""<\w+ [^<>]{0,200}(?:id=["']?(?:anubis_challenge|cf-browser-verification|px-captcha)"""
    r"|captcha-delivery\.com/|/\.well-known/sgcaptcha)|window\._cf_chl_opt ?=|sucuri_cloudproxy_js="
    r"|<iframe [^<>]{0,200}/_Incapsula_Resource"
)
# Each match has one of these, which are much quicker to look for.
_VENDOR_MARKS = ("captcha", "anubis_", "cf-browser-", "_cf_chl_", "sucuri_", "_Incapsula_")
_TITLE_PARTS = re.compile(r" [-|–—·»•]+ |: |\|")

_WAITING = re.compile(r"javascript|\bloading(?:\.\.\.|…|$)", re.I | re.M)
_NOTICE = re.compile(
    r"(?im)^\W*(?:loading|please wait)\b.{0,30}$"
    r"|(?:enabl|activ|requir|need|without|turn on|support).{0,30}javascript"
    r"|javascript.{0,30}(?:abled|activ|aktiv|required)"
)
_EMPTY_APP = etree.XPath("body/div[not(*)][@id='root' or @id='app' or @id='__next']")
_LOCKED = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)
_TEASER = re.compile(
    r"(?:subscribe|sign in|log in|register)(?: now| today)? to (?:continue|keep) reading"
    r"|subscribe(?: now| today)? to (?:read|unlock) (?:the|this)"
    r"|(?:article|story|content|post) is (?:only |available |reserved )*(?:for|to) "
    r"(?:paid |paying )?(?:subscribers|members)|reached your (?:free )?(?:article )?limit"
    r"|réservée? aux abonnés|(?:solo|exclusivo) para suscriptores|nur für abonnenten"
    r"|только (?:для )?подписчик"
)


def is_soft_error(title: str, heading: str, text: str) -> bool:
    """Whether a short page's title, heading or first words are an error message.

    >>> is_soft_error("Page not found | Bird Club", "", "Try our pages on owls.")
    True
    >>> is_soft_error("404 birds counted in the park", "", "It was a record.")
    False
    """
    if len(text) > _LONGEST_ERROR:
        return False
    parts = _parts(title, heading)
    brief = len(text) < _LONGEST_ERROR // 3
    # A reference page can be called "Error" too.
    if any(_ERROR_HEADING.fullmatch(p) and (brief or p != "error") for p in parts):
        return True
    return brief and bool(_ERROR_SENTENCE.search(text[:200].lower()))


def error_kind(title: str, heading: str, text: str) -> str:
    """Whether a soft error says that the page is "missing", or is another "error"."""
    return "missing" if _NOT_THERE.search(f"{title} {heading} {text[:200]}".lower()) else "error"


def login_signs(title: str, heading: str, text: str, root: Element) -> int:
    """How plainly a short page asks for a login. Any sign may be one; two leave no doubt."""
    if len(text) > _LONGEST_ERROR:
        return 0
    is_titled = any(map(_LOGIN_HEADING.fullmatch, _parts(title, heading)))
    has_form = any(field.get("type", "").lower() == "password" for field in root.iter("input"))
    return is_titled + has_form + bool(_LOGIN_SENTENCE.search(text[:200].lower()))


def is_challenge(title: str, heading: str, text: str, runs: Iterable[str], markup: str) -> bool:
    """Whether a short page is a test for browsers or people.

    >>> [is_challenge(title, "", "", [], "") for title in ("Client Challenge", "A challenge")]
    [True, False]
    """
    if len(text) > _LONGEST_CHALLENGE:
        return False
    is_brief = len(text) < LONGEST_SHELL
    pattern = _CHALLENGE_HEADING if is_brief else _PROOF_HEADING
    if any(map(pattern.fullmatch, _parts(title, heading))):
        return True
    if is_brief and any(_CHALLENGE_SENTENCE.match(run[:200].lower()) for run in runs):
        return True
    is_marked = len(markup) < _LARGEST_CHALLENGE and any(mark in markup for mark in _VENDOR_MARKS)
    return is_marked and bool(_CHALLENGE_MARKUP.search(markup))


def declares_challenge(headers: Mapping[str, str]) -> bool:
    """As Cloudflare and AWS do, with any status."""
    said = headers.get("cf-mitigated") or headers.get("x-amzn-waf-action")
    return said in ("challenge", "captcha")


def is_paywalled(head: Head, text: str, runs: Iterable[str]) -> bool:
    """Whether the page declares a paywall, or is short and asks for a subscription to go on."""
    if head.meta.get("article:content_tier", "").lower() == "locked":
        return True
    if any(_LOCKED.search(data) for data in head.json_ld if "isAccessibleForFree" in data):
        return True
    if len(text) > _LONGEST_TEASER:
        return False
    return any(_TEASER.search(run.lower()) for run in runs if 20 < len(run) < 300)


def needs_scripts(head: Head, text: str, root: Element) -> bool:
    """Whether the page has scripts, or an empty place for an app, and next to no text."""
    if len(text) > LONGEST_SHELL or not has_app(head, root):
        return False
    return len(text) < _NEXT_TO_NOTHING or bool(_WAITING.search(text))


def has_app(head: Head, root: Element) -> bool:
    return head.has_scripts or bool(_EMPTY_APP(root))


def is_waiting(text: str) -> bool:
    """Whether a short text asks the reader to wait for scripts, or to allow them."""
    return bool(_NOTICE.search(text))


def _parts(title: str, heading: str) -> list[str]:
    parts = _TITLE_PARTS.split(title.lower()) + _TITLE_PARTS.split(heading[:200].lower())
    return [part.strip() for part in parts]
