"""Readable names for grown clusters, spelled as their own pages spell them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.text.lexicon import load_lexicon

SECOND_WORD = 0.5  # the share of the first term's strength that a second needs
PHRASE = 1.6  # "bird of prey" says more than "prey"
NOT_A_NOUN = 0.3
LONGEST_LABEL = 60


class Labeller:
    """Names the groups of one language."""

    def __init__(self, analyzer: Analyzer, language: str) -> None:
        self._analyzer, self._language = analyzer, language

    def label(self, marks: Mapping[str, float], parent: ClassPath, text: str) -> str:
        """One or two of the terms that mark a group; "" if they only repeat its parent's name."""
        taken = {word for name in parent for word in self._analyzer.words(name, self._language)}
        scores = {term: strength * self._merit(term) for term, strength in marks.items()}
        chosen: list[str] = []
        for term in sorted(scores, key=lambda term: (-scores[term], term)):
            words = set(term.split("_"))
            if not chosen:
                fits = scores[term] > 0 and not words <= taken
            else:
                fits = scores[term] >= SECOND_WORD * scores[chosen[0]] and words.isdisjoint(taken)
            if fits and len(chosen) < 2:
                chosen.append(term)
                taken |= words
        label = ", ".join(self._spelled(term, text) for term in chosen)[:LONGEST_LABEL]
        return capitalised(label)

    def _merit(self, term: str) -> float:
        is_scrap = len(term) < 3 and term.isascii() and not term.isupper()
        if is_scrap or term[0].isdigit():
            return 0.0
        merit = min(self._analyzer.rarity(term, self._language), 6) * (PHRASE if "_" in term else 1)
        readings = load_lexicon().term_senses(term) if self._language == "en" else []
        nouns = sum(reading.share for reading in readings if reading.part == "n")
        return merit * (NOT_A_NOUN if readings and nouns < 0.3 else 1)

    def _spelled(self, term: str, text: str) -> str:
        """The dictionary's word if the pages use it, else the form that they use most."""
        surface = self._analyzer.surface(term, self._language)
        forms = Counter[str](re.findall(rf"(?i)\b{re.escape(surface)}\b", text))
        forms = forms or Counter(self._forms(term, surface, text))
        if surface in forms or not forms:
            return surface
        return min(forms, key=lambda form: (not form.islower(), -forms[form], form))

    def _forms(self, term: str, surface: str, text: str) -> Iterator[str]:
        pattern = "[ -]".join(rf"{re.escape(word[:4])}\w*" for word in surface.split())
        found = re.findall(rf"(?i)\b{pattern}", text)
        return (
            form for form in found if form and self._analyzer.term(form, self._language) == term
        )


def capitalised(name: str) -> str:
    """With a capital first, unless the word has its own idea of case.

    >>> capitalised("solar cells"), capitalised("mRNA vaccines")
    ('Solar cells', 'mRNA vaccines')
    """
    first = name.partition(" ")[0]
    return name[:1].upper() + name[1:] if first == first.lower() else name
