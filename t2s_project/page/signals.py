"""Pages that are not what they seem: errors served as 200, paywalls, and empty script shells."""

import re
from collections.abc import Iterable

from t2s_project.page.head import Head

# A page with more main text than this is about errors or subscriptions, and is not one.
_LONGEST_ERROR = 1500
_LONGEST_TEASER = 3000
_LONGEST_SHELL = 400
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
    r"|too many requests|just a moment|attention required|are you a (?:robot|human)"
    r"|(?:making sure|verify(?:ing)?) (?:that )?you(?:.re| are) (?:not a (?:ro)?bot|(?:a )?human)"
    r"|(?:this )?(?:account|site) (?:has been )?suspended|(?:this )?domain (?:is )?for sale"
    r"|(?:site )?(?:under|down for) maintenance|error establishing a database connection"
)
_APOLOGY = r"(?:(?:oops|whoops|(?:we.re )?sorry)\W+)?"
_ERROR_HEADING = re.compile(
    rf"{_APOLOGY}(?:{_STATUS}(?: error)?|(?:{_STATUS}\W+)?(?:{_MISSING}|{_FAILURE}))(?:\W+404)?\W*"
)
_ERROR_SENTENCE = re.compile(rf"^{_APOLOGY}(?:but )?(?:{_MISSING})", re.M)
_TITLE_PARTS = re.compile(r" [-|–—·»•]+ |: |\|")

_WAITING = re.compile(r"javascript|\bloading(?:\.\.\.|…|$)", re.I | re.M)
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
    parts = _TITLE_PARTS.split(title.lower()) + _TITLE_PARTS.split(heading[:200].lower())
    brief = len(text) < _LONGEST_ERROR // 3
    # A reference page can be called "Error" too.
    if any(_ERROR_HEADING.fullmatch(p.strip()) and (brief or p != "error") for p in parts):
        return True
    return brief and bool(_ERROR_SENTENCE.search(text[:200].lower()))


def is_paywalled(head: Head, text: str, runs: Iterable[str]) -> bool:
    """Whether the page declares a paywall, or is short and asks for a subscription to go on."""
    if head.meta.get("article:content_tier", "").lower() == "locked":
        return True
    if any(_LOCKED.search(data) for data in head.json_ld if "isAccessibleForFree" in data):
        return True
    if len(text) > _LONGEST_TEASER:
        return False
    return any(_TEASER.search(run.lower()) for run in runs if 20 < len(run) < 300)


def needs_scripts(head: Head, text: str) -> bool:
    """Whether the page has scripts and next to no text without them."""
    if not head.has_scripts or len(text) > _LONGEST_SHELL:
        return False
    return len(text) < _NEXT_TO_NOTHING or bool(_WAITING.search(text))
