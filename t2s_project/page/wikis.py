"""The pages of a wiki that are about the wiki: help, talk, files, histories and maintenance."""

import re
from urllib.parse import unquote

from t2s_project.page.tree import Element

# MediaWiki's own namespaces, in the languages that have word vectors. Categories are good hubs.
_NAMESPACES = frozenset(
    """Special Media Talk User Project File Image MediaWiki Template Help Module Draft TimedText
    Wikipedia Wikipédia Wiktionary Wikibooks Wikisource Wikiquote Wikiversity Wikivoyage Commons
    Spezial Diskussion Benutzer Benutzerin Datei Vorlage Hilfe Modul
    Especial Discusión Usuario Usuaria Archivo Plantilla Ayuda Módulo
    Spécial Discussion Utilisateur Utilisatrice Fichier Modèle Aide Projet
    Speciale Discussione Utente Aiuto Modulo Progetto
    Speciaal Overleg Gebruiker Bestand Sjabloon
    Discussão Usuário(a) Usuário Utilizador Ficheiro Arquivo Predefinição Ajuda
    Служебная Обсуждение Участник Участница Википедия Файл Шаблон Справка Модуль Проект
    特別 ノート 利用者 ファイル モジュール プロジェクト""".split()
)
_TALK = re.compile(r"(?i).+[_‐](?:talk|Diskussion|discusión|Discussão|ノート|会話)")
_TITLE = re.compile(r"(?:[?&]title=|^[^?]*?/)([^/?&:]+):([^&]*)")
_BOILERPLATE = re.compile(r"About|Privacy_policy|General_disclaimer|Copyrights|Community_portal")
_MAINTENANCE = re.compile(
    r"(?:All_\w*(?:articles|pages)|Wikipedia_|CS1|Webarchive_|Short_description|Use_\w+_from_|Commons_category_"
    r"|Coordinates_(?:on|not)_|Hidden_categories|Tracking_categories|Maintenance)"
    r"|(?:Articles|Pages)_(?:with|using|needing|containing|lacking|that|to_be|where|including)"
    r"|.*(?:_stubs|_articles|_pages)$"
)
_ACTION = re.compile(
    r"(?=.*[?&]title=|.*/wiki/|.*/doku\.php).*[?&](?:action=(?:edit|history|info|raw|purge|watch)\b"
    r"|(?:oldid|diff|veaction|redlink|printable)=|do=(?:edit|revisions|backlink|diff)\b)"
)
_NUMBER = re.compile(r"(?:^| )ns-(-?\d+)(?: |$)")
_MODULES = 828


def prefix_of(url: str) -> str:
    """What comes before the colon in a page's title.

    >>> prefix_of("http://w.org:81/wiki/Help:A/B"), prefix_of("http://w.org/i.php?title=File%3Ax")
    ('Help', 'File')
    """
    return _title(url)[0]


def is_housekeeping(url: str, found_on: str = "") -> bool:
    """Whether the URL shows it. A crawl that is in such a namespace already may stay there.

    >>> [is_housekeeping(f"http://w.org/wiki/{t}") for t in ("Help:Links", "Help:_A_Novel", "Owl")]
    [True, False, False]
    """
    if "?" in url and _ACTION.match(url):
        return True
    if url.find(":", url.find("/", 8)) < 0 and "%3A" not in url:
        return False
    prefix, name = _title(url)
    if not name or name[0] in "_+ " or prefix == prefix_of(found_on):
        return False
    if prefix == "Category":
        return bool(_MAINTENANCE.match(name))
    return prefix in _NAMESPACES or bool(_TALK.fullmatch(prefix) or _BOILERPLATE.fullmatch(name))


def declares_housekeeping(root: Element) -> bool:
    """Whether a page of MediaWiki gives such a namespace's number, in whatever language."""
    body = root.find("body")
    names = "" if body is None else body.get("class", "")
    if "mediawiki" not in names or not (found := _NUMBER.search(names)):
        return False
    number = int(found[1][:9])
    return number % 2 == 1 or 0 < number < 14 or number == _MODULES


def _title(url: str) -> tuple[str, str]:
    found = _TITLE.search(unquote(url[url.find("/", 8) :]))
    return (found[1], found[2]) if found else ("", "")
