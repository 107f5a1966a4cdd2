"""Links that do something when they are fetched with a login, such as "Delete" or "Log out".

A command is a verb with at most a common object: "Delete this post", /delete_post.php. A title
says more: "How to delete a file", /docs/deleting-rows.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

from t2s_project.page.document import Document, Reason
from t2s_project.page.html import HtmlPage
from t2s_project.page.parse import html_page
from t2s_project.page.scripted import submitted
from t2s_project.page.tree import Element

BY_ADDRESS = Reason("skipped: it acts, by its address", "acts")
BY_WORDS = Reason("skipped: it acts, by its words", "acts")
BY_CONFIRMATION = Reason("skipped: it acts, by its confirmation", "acts")
BY_METHOD = Reason("skipped: it acts, by its method", "method")
BY_CONTROL = Reason("skipped: only a form or a button leads to it", "method")

_LEAVING = frozenset(
    """logout logoff signout signoff endsession abmelden ausloggen déconnexion deconnexion
    déconnecter desconectar cerrarsesión cerrarsesion terminarsessão disconnetti uitloggen afmelden
    wyloguj loggaut loggut logud kirjauduulos odhlásit выйти выход вийти çıkış 로그아웃""".split()
)
_DESTROYING = frozenset(
    """delete destroy remove erase purge discard revoke unsubscribe deactivate unpublish
    löschen loeschen loschen entfernen abbestellen kündigen stornieren supprimer effacer retirer
    désabonner desabonner désinscrire eliminar borrar quitar darsedebaja excluir apagar remover
    elimina cancella rimuovi verwijder verwijderen usuń usun tabort radera slet slett poista
    smazat odstranit törlés șterge hapus xóa удалить отписаться видалити حذف 삭제""".split()
)
_GRAVE = _LEAVING | _DESTROYING
_VERBS = _GRAVE | frozenset(
    """del wipe approve unapprove reject accept decline deny dismiss publish restore undelete revert
    rollback reset enable disable activate suspend ban unban kick mute unmute hide unhide toggle
    vote upvote downvote like unlike dislike follow unfollow unfriend subscribe unwatch unstar
    unpin unlock unblock unflag unarchive unlink disconnect resend regenerate impersonate rsvp
    optout cancel withdraw terminate kill rm restart reboot salir sair esci sil""".split()
)
# Alone, these may as well name a page or lead to a form.
_NOUNS = frozenset(
    """archive report watch flag star pin lock block mark favorite favourite bookmark
    add join leave close clear empty send duplicate promote exit quit drop stop run pay
    buy""".split()
)
_POINTERS = frozenset("this these my me all selected as now everything".split())
_OBJECTS = _POINTERS | frozenset(
    """yes move to from up down it do confirm permanently forever ajax admin action bulk quick id
    account profile user member friend group post comment reply message thread topic entry item
    page article file photo image attachment record row note draft task project event order
    booking subscription membership session key token password cart basket wishlist list cache
    history notification request invite invitation read unread done complete spam trash
    document ticket application registration reservation appointment""".split()
)
_TITLE_WORDS = frozenset("a an how why what when your vs wie comment cómo como hoe как".split())
_UNSPACED = re.compile(
    r"(?!.*(?:方法|如何|怎)).{0,5}(?:删除|刪除|移除|退出|注销|登出|削除|ログアウト|退会).{0,4}"
)
_IDIOM = re.compile(
    r"make (?:an? )?(?:admin\w*|moderator|owner|default|primary|public|private)|sign me up"
    r"|(?:leave|join|quit) the (?:club|group|team|list|project|forum|community)"
)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PHRASAL = re.compile(
    r"\b(log|sign|opt|end|logga?|cerrar|terminar|kirjaudu|ta|darse) (?:me )?"
    r"(out|off|u[td]|session|sesi[oó]n|sessão|ulos|bort|de baja)\b"
)
_SUFFIX = re.compile(r"\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm|json|s?html?)$", re.I)
_ID = re.compile(r"(?!(?:19|20)\d\d$)\d+|(?=.*\d)[\da-f-]{8,}")
_MANUAL = re.compile(
    r"/(?:docs?|documentation|help|manual|reference|guides?|tutorials?|faq|kb|how-?to)/"
    r"|/(?:wiki|blog|articles|news|tags?|topics|category|glossary)/[^/]+/?$|\.(?:html?|md|pdf)$"
)
_VERSION = re.compile(r"/docs?/\d+/(?=.*\.html$)")
_ORDER = re.compile(r"(?:\w*_)?(?:action|act|a|do|op|cmd|command|mode|task|func|method)")
_SEARCH = re.compile(r"q|s|query|search|term|keywords?|tag|title|topic|sort|order\w*|filter|tab")
_FORGERY_TOKEN = re.compile(
    r".*(?:[cx]srf|verificationtoken).*|_\w*nonce|sesskey|(?:authenticity)?_token|form_?(?:key|hash)"
)
_TOKEN = re.compile(r"[?&](?:token|nonce)=[^&]*")
_ICON = re.compile(
    r"trash|delete|remove|destroy|(?:log|sign)[-_]?out|power[-_]off|thumbs?[-_](?:up|down)\b"
    r"|(?:fa|bi|icon)-(?:times|xmark|bin|ban|right-from-bracket|box-arrow-right)\b|bi-x\b"
    r"|[🗑×✕✖✗✘❌⏻👍👎]"
)
_PICTURING = ("class", "src", "href", "xlink:href", "name", "data-icon", "data-feather")
_METHOD = re.compile(r"(?:data-)?(?:hx|ic)-(?:post|put|patch|delete)")
_PAGING = re.compile(r"/page/\d|[?&](?:paged?|offset|start|cursor|after|before)=")
_LOGIN = re.compile(r"//(?:login|sso)\.|/(?:wp-)?(?:log|sign)[-_]?[io]n(?:\.\w{2,4}|/)?$", re.I)


def acting_links(document: Document, body: bytes, headers: Mapping[str, str]) -> dict[str, str]:
    """Why each of the page's links that act is skipped, by its URL. It parses the page again."""
    found: dict[str, str] = {}
    refuted = set()  # a page's own address often serves to delete it, or is behind "Add to cart"
    page = html_page(document.url, body, headers)
    for url, label, element in _links(page) if page else ():
        if _has_method(element) and not address_acts(url):
            found.setdefault(url, BY_METHOD)
        elif why := _reason(url, label, element):
            found[url] = why
        elif label:
            refuted.add((url, BY_METHOD))
            if label.count(" ") > 2:
                refuted.add((url, BY_WORDS))
    found = {url: why for url, why in found.items() if (url, why) not in refuted}
    found = (_controls(page) if page else {}) | found
    for url, label, _ in document.links:
        # One that the page's own address has too is a session's.
        has_token = (token := _TOKEN.search(url)) and token[0][1:] not in document.url
        if has_token or address_acts(url):
            found[url] = BY_ADDRESS
        elif not page and _words_act(label, url):
            found[url] = BY_WORDS
    found.pop(document.url, None)
    return found


def address_acts(url: str) -> bool:
    """Whether a canonical URL gives a command, or has a token against forged requests.

    >>> [address_acts(f"http://a.org/{path}") for path in ("p/3/delete", "docs/deleting-rows")]
    [True, False]
    """
    path, _, query = url[url.find("/", 8) :].partition("?")
    steps = [_SUFFIX.sub("", unquote(step).rpartition(":")[2]) for step in path.split("/")]
    is_manual = _is_in_manual(url)
    for before, step in pairwise(steps):
        words = _words(step)
        is_aimed = bool(_ID.fullmatch(before)) or before in ("cart", "basket")
        has_id = is_aimed or "id=" in query.lower()
        is_brief = has_id and len(words) == 2 and words[0] in _VERBS
        is_title = is_manual and _LEAVING.isdisjoint(words)
        if (is_brief or _is_command(words, is_aimed)) and not is_title:
            return True
    for name, value in parse_qsl(query, keep_blank_values=True):
        name, words = name.lower(), _words(value)
        if _FORGERY_TOKEN.fullmatch(name) or _is_command(_words(name), False):
            return True
        if _ORDER.fullmatch(name):
            if _is_command(words, True) or not _DESTROYING.isdisjoint(words):
                return True
        elif not _SEARCH.fullmatch(name):  # a route, as in index.php?r=post/delete
            last = _words(value.rpartition("/")[2])
            if _is_command(last, False) and not _GRAVE.isdisjoint(last):
                return True
    return False


def is_login_address(url: str) -> bool:
    """
    >>> [is_login_address(f"http://a.org/{path}") for path in ("sign_in?next=/", "login/help")]
    [True, False]
    """
    return bool(_LOGIN.search(url.partition("?")[0]))


def _links(page: HtmlPage) -> Iterator[tuple[str, str, Element]]:
    anchors = [(anchor.href, anchor.text, anchor.element) for anchor in page.layout.anchors]
    for href, label, element in (*anchors, *page.clicked()):
        if url := page.resolver.page(href):
            yield url, label, element


def _controls(page: HtmlPage) -> dict[str, str]:
    """Nothing shows what a form does, or a button whose script has its address in an attribute."""
    hrefs = [href for href, _, _ in submitted(page.layout)]
    for href, _, element in page.clicked():
        is_button = element.tag in ("a", "button") or element.get("role") == "button"
        if is_button and href in element.values() and not _PAGING.search(href):
            hrefs.append(href)
    plain = {page.resolver.page(anchor.href) for anchor in page.layout.anchors} if hrefs else set()
    return {url: BY_CONTROL for url in map(page.resolver.page, hrefs) if url and url not in plain}


def _has_method(element: Element) -> bool:
    return any(
        _METHOD.match(name)
        or (name.endswith("method") and value.lower() in ("post", "put", "patch", "delete"))
        for name, value in element.items()
    )


def _reason(url: str, label: str, element: Element) -> str:
    if address_acts(url):
        return BY_ADDRESS
    for name, value in element.items():
        is_code = name.startswith(("on", "@", "x-on", "v-on")) or name.endswith(("click", "toggle"))
        is_code |= name == "class" or value.startswith("javascript:")
        if "confirm" in name or (is_code and re.search(r"(?i)confirm(?!ed)", value)):
            return BY_CONFIRMATION
    parts = list(element.iter("*"))
    hints = [part.get(name, "") for part in parts for name in ("aria-label", "title", "alt")]
    hints += [part.text or "" for part in parts[1:] if part.tag == "title" or not label]
    if _words_act(label, url):
        return BY_WORDS
    if len(_words(label)) > 2:  # its own words say what it is
        return ""
    pictures = [label, *(part.get(name, "") for part in parts[1:] for name in _PICTURING)]
    icon = _ICON.search(" ".join([element.get("class", ""), *pictures]).lower())
    is_bare = not (label[:1].isupper() or " " in label or label.isdigit())
    is_icon = icon and is_bare and not _is_in_manual(url)
    return BY_WORDS if is_icon or any(_words_act(hint, url) for hint in hints if hint) else ""


def _words_act(label: str, url: str) -> bool:
    words = _words(label)
    if not words or len(words) > 8 or (words[0] in _TITLE_WORDS):
        return False
    if _is_in_manual(url):  # there "DELETE" and "Delete account" are titles
        is_meant = len(words) == 1 or url.rstrip("/").endswith(f"/{words[0]}")
        is_meant &= not (label.islower() or label.isupper()) and _is_command(words, False)
        return is_meant and words[0] in _GRAVE
    if words == ["cancel"]:  # it leads back from a form
        return False
    is_section = words[0] in ("archive", "report", "watch", "close")
    is_aimed = not is_section and bool(re.search(r"[/=]\d+\b", url[url.find("/", 8) :]))
    is_idiom = _UNSPACED.fullmatch(label) or _IDIOM.fullmatch(" ".join(words))
    if is_idiom or _is_command(words, is_aimed):
        return True
    # A title is repeated in its page's address.
    others = [word for word in words if word not in _VERBS and word.isalpha()]
    slug = _words(unquote(url.partition("?")[0].rstrip("/").rpartition("/")[2]))
    if not _TITLE_WORDS.isdisjoint(words) or (len(slug) > 1 and set(others) & set(slug)):
        return False
    if words[0] in _GRAVE:
        is_named = words[0] in _LEAVING or "from" in words or '"' in label
        return len(words) <= 3 or words[1] in _OBJECTS or is_named
    is_pointed = len(words) > 1 and words[0] in _VERBS | _NOUNS and words[1] in _POINTERS
    is_verb_last = len(words) <= 3 and words[-1] in _GRAVE and words[-1] != "delete"
    return is_verb_last or (is_pointed and not is_section)


def _is_command(words: list[str], is_aimed: bool) -> bool:
    """`is_aimed` says that something else names the object."""
    rest = [word for word in words if word not in _OBJECTS and not word.isdigit()]
    if not rest:
        return words[-2:] == ["to", "trash"] or (is_aimed and words in (["trash"], ["confirm"]))
    if len(rest) > 1 or rest[0] not in _VERBS | _NOUNS:
        return False
    has_object = words[0] == rest[0] and not _OBJECTS.isdisjoint(words)
    return rest[0] in _VERBS or has_object or (is_aimed and words[0] == rest[0])


def _is_in_manual(url: str) -> bool:
    path = url[url.find("/", 8) :].lower()
    has_id = any(map(_ID.fullmatch, _VERSION.sub("/docs/", path).split("/")))
    return not ("?" in path or has_id) and bool(_MANUAL.search(path))


def _words(text: str) -> list[str]:
    """
    >>> _words("Sign out"), _words("deletePost_3")
    (['signout'], ['delete', 'post', '3'])
    """
    spaced = " ".join(_WORD.findall(_HUMP.sub(" ", text[:200]).lower()))
    return _PHRASAL.sub(lambda found: (found[1] + found[2]).replace(" ", ""), spaced).split()
