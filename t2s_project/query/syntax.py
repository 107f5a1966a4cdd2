"""The query's syntax: alternatives, phrases, excluded words, and the words of a request."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from t2s_project.errors import InputError
from t2s_project.text.languages import space_words
from t2s_project.text.stemming import stemming_for

MAX_LENGTH = 1000
MAX_WORDS = 64

_CONJUNCTIONS = {
    "ar": "و أو",
    "ca": "i o",
    "cs": "a nebo",
    "da": "og eller",
    "de": "und oder",
    "el": "και ή",
    "es": "y e o u",
    "fi": "ja tai",
    "fr": "et ou",
    "hu": "és vagy",
    "id": "dan atau",
    "it": "e ed o",
    "ja": "と や",
    "nl": "en of",
    "no": "og eller",
    "pl": "i oraz lub albo",
    "pt": "e ou",
    "ro": "și sau",
    "ru": "и или",
    "sv": "och eller",
    "tr": "ve veya",
    "uk": "і й та або",
    "zh": "和 与 或 及 或者",
}
_TOKEN = re.compile(
    r"""(?P<minus>(?<![^\s,;])-)?
        (?: ["“„«](?P<quoted>[^"“”„«»]*)["”“»]? | (?P<word>[^\s,;、،"“”„«»]+) )
        | [,;、،]""",
    re.VERBOSE,
)


class Word(NamedTuple):
    """A word of the query, or a quoted phrase, which must occur as it stands."""

    text: str
    quoted: bool = False


class Token(NamedTuple):
    kind: Literal["word", "excluded", "conjunction", "comma", "colon"]
    word: Word


COLON = Token("colon", Word(":"))  # or a dash


class Query(NamedTuple):
    """A page must hold every word of one alternative, and not be about an excluded word."""

    alternatives: tuple[tuple[Word, ...], ...]
    excluded: tuple[Word, ...]

    def __str__(self) -> str:
        """In the syntax that `parse_query` and the search engines read."""
        rows = (
            " ".join(f'"{word.text}"' if word.quoted else word.text for word in words)
            for words in self.alternatives
        )
        unwanted = (f'-"{text}"' if " " in text else f"-{text}" for text, _ in self.excluded)
        return " ".join([", ".join(rows), *unwanted]).strip()


def parse_query(text: str, language: str = "en") -> Query:
    """Split a query at "and", "or" and commas, and take out its -excluded words.

    >>> str(parse_query('"red kite" nests or owls -toy'))
    '"red kite" nests, owls -toy'
    """
    alternatives: list[list[Word]] = [[]]
    excluded = []
    for kind, word in tokenize(text, language):
        if kind == "word":
            alternatives[-1].append(word)
        elif kind == "excluded":
            excluded.append(word)
        elif kind != "colon":
            alternatives.append([])
    return Query(tuple(dict.fromkeys(tuple(w) for w in alternatives if w)), tuple(excluded))


def tokenize(text: str, language: str) -> list[Token]:
    """Raises InputError for a query past the limits."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The query is longer than {MAX_LENGTH} characters.")
    tokens = scan(text, language)
    if sum(token.kind in ("word", "excluded") for token in tokens) > MAX_WORDS:
        raise InputError(f"The query has more than {MAX_WORDS} words.")
    return tokens


def scan(text: str, language: str = "en") -> list[Token]:
    """The tokens of a text of any length."""

    def spaced(token: re.Match[str]) -> str:
        """Chinese and Japanese words set apart, other than in quoted and excluded text."""
        return space_words(token[0], language) if token["word"] and not token["minus"] else token[0]

    conjunctions = {"and", "or", "and/or", "&", "|", "/", *_CONJUNCTIONS.get(language, "").split()}
    tokens = []
    for found in _TOKEN.finditer(_TOKEN.sub(spaced, unicodedata.normalize("NFKC", text))):
        minus, quoted, bare = found.groups()
        word = Word(bare or " ".join((quoted or "").split()), bare is None)
        is_name = len(word.text) == 1 and word.text.isupper()  # as in "vitamina E"
        if quoted is None and bare is None:
            tokens.append(Token("comma", Word(found[0])))
        elif bare and bare.lower() in conjunctions and not (minus or is_name):
            tokens.append(Token("conjunction", word))
        elif any(character.isalnum() for character in word.text):
            tokens.append(Token("excluded" if minus else "word", word))
        elif bare and not bare.strip("-–—:"):
            tokens.append(COLON)
    return tokens


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def is_grammar(word: Word, language: str) -> bool:
    """Quotes and capitals make a word of substance, as in "vitamin A"."""
    is_acronym = word.text.isupper() and word.text != "I"
    return not (word.quoted or is_acronym) and word.text.lower() in stemming_for(language).grammar


class RequestWords(NamedTuple):
    """One language's lists. Words are lower-case, and a phrase is joined by underscores."""

    openers: frozenset[str]  # a query that starts with one is a request
    asking: frozenset[str]  # verbs of such a request
    documents: frozenset[str]  # what is asked for, with the words that say how much of it
    about: frozenset[str]  # the subject follows
    courtesies: frozenset[str]
    negations: frozenset[str]
    articles: frozenset[str]
    possessives: frozenset[str]  # they stand for the item before
    of: frozenset[str]  # these prepositions hold closer to their noun than others do
    between: frozenset[str]  # the "and" after it lists no alternatives
    examples: frozenset[str]  # a list of them follows


def _lists(*lists: str) -> RequestWords:
    return RequestWords(*(frozenset(words.split()) for words in lists))


_WORDINGS = {
    "en": _lists(
        """i i'm im i'd i've we we're we'd can could would please find show give get tell fetch
        collect gather crawl looking what what's which who how where why hi hello""",
        """want wanted need like am looking look searching search find show give get tell fetch
        collect gather crawl read know see interested trying learn help""",
        """articles article pages page information info documents docs papers texts material
        materials content resources sources sites websites web stuff things facts details posts
        reading corpus collection everything anything something all more good best relevant""",
        """about on regarding concerning covering discussing describing related_to relating_to
        dealing_with to_do_with topic_: topics_: subjects_: keywords_: following_:""",
        "please thanks thank_you etc and_so_on",
        """not no without except except_for excluding other_than apart_from aside_from rather_than
        instead_of nothing_about nothing_on minus not_including""",
        "the a an",
        "its their his her",
        "of",
        "between",
        "such_as including especially e.g for_example for_instance",
    ),
    "de": _lists(
        "ich wir bitte finde zeige zeig suche was wie welche",
        """suche suchen möchte möchten will brauche finde finden zeige zeig mir interessiere mich
        für""",
        "artikel seiten informationen infos dokumente texte material alles etwas",
        "über zu zum zur zum_thema",
        "bitte danke usw",
        "nicht ohne außer ausser kein keine keinen ausgenommen",
        "der die das ein eine",
        "sein seine ihr ihre deren dessen",
        "von der des",
        "zwischen",
        "z.b zum_beispiel insbesondere einschließlich",
    ),
    "es": _lists(
        "yo quiero quisiera busco necesito me busca muéstrame qué cómo cuáles",
        """quiero quisiera busco busca buscar necesito interesa interesan gustaría leer saber
        muéstrame""",
        "artículos páginas información documentos textos material todo algo",
        "sobre acerca_de",
        "por_favor gracias etc",
        "no sin excepto salvo",
        "el la los las un una",
        "su sus",
        "de del",
        "entre",
        "por_ejemplo incluyendo especialmente",
    ),
    "fr": _lists(
        "je j'aimerais nous trouve trouvez cherche montre comment quels quelles",
        """veux voudrais cherche cherchons recherche j'aimerais trouve trouvez montre moi lire
        savoir""",
        "articles pages informations infos documents textes tout",
        "sur concernant à_propos_de à_propos_des à_propos_du",
        "s'il_vous_plaît svp merci etc",
        "pas sans sauf hormis excepté",
        "le la les un une",
        "son sa ses leur leurs",
        "de du des",
        "entre",
        "par_exemple notamment y_compris tels_que telles_que",
    ),
}
BUT = frozenset({"but", "aber", "pero", "mais"})


def wording_in(language: str) -> RequestWords:
    """Empty lists for a language that has none: its queries are read by their syntax alone."""
    return _WORDINGS.get(language) or _lists(*[""] * len(RequestWords._fields))
