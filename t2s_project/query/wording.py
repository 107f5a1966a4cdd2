"""The words around a query's subject: those that ask for it, and those that leave something out."""

from typing import NamedTuple


class Wording(NamedTuple):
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


def _lists(*lists: str) -> Wording:
    return Wording(*(frozenset(words.split()) for words in lists))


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


def wording_in(language: str) -> Wording:
    """Empty lists for a language that has none: its queries are read by their syntax alone."""
    return _WORDINGS.get(language) or _lists(*[""] * len(Wording._fields))
