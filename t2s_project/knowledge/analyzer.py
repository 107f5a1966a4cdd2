"""Text to terms: the preprocessing of the T2S paper."""

from collections import Counter
from collections.abc import Iterable

from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.memo import Memo
from t2s_project.knowledge.model import Knowledge, Label
from t2s_project.knowledge.phrases import Phrases
from t2s_project.knowledge.rarity import rarity
from t2s_project.knowledge.stemming import stemming_for
from t2s_project.knowledge.terms import PageTerms
from t2s_project.knowledge.words import BREAK, split_words
from t2s_project.page.document import Document


class Vocabulary:
    def __init__(self, language: str, labels: list[str], paper: bool) -> None:
        self.stemming = stemming_for(language)
        self.stems = Memo(self.stemming.stem, 200_000)
        rows = [self.label(label) for label in labels]
        self.kept = {
            s for row in rows for s in row if len(row) == 1 or s not in self.stemming.grammar
        }
        known = load_lexicon().terms_from if language == "en" else lambda words: []
        self.phrases = Phrases([row for row in rows if len(row) > 1], known)
        self.keeps = Memo(self._keeps, 200_000)

    def _keeps(self, stem: str) -> bool:
        return stem in self.kept or not (
            len(stem) < 2 or stem.isdigit() or stem in self.stemming.stop_words
        )

    def label(self, label: str) -> list[str]:
        return [s for s in map(self.stems.__getitem__, split_words(label)) if s != BREAK]

    def terms(self, text: str) -> list[str]:
        stems = list(map(self.stems.__getitem__, split_words(text)))
        found = []
        for place, stem in enumerate(stems):
            if self.keeps[stem]:
                found.append(stem)
            found += self.phrases.starting_at(stems, place)
        return found


class Analyzer:
    def __init__(
        self,
        knowledge: Knowledge | None = None,
        extra: Iterable[str] = (),
        *,
        language: str = "en",
        paper: bool = False,
    ) -> None:
        self.language = language
        labels = [Label(text) for text in extra]
        if knowledge:
            for item in knowledge.classes:
                labels += [Label(item.path[-1]), *item.terms]
            for concept in knowledge.concepts:
                labels += concept.labels
        texts = [label.text for label in labels]
        self._vocabularies = Memo(lambda code: Vocabulary(code, texts, paper), 16)

    def page_terms(self, document: Document) -> PageTerms:
        language = document.language or self.language
        counts = Counter(self.terms(f"{document.title}\n{document.text}", language))
        title, lead = (
            self.terms(document.title, language),
            self.terms(document.text[:400], language),
        )
        return PageTerms(language, dict(counts), tuple(title), tuple(lead))

    def terms(self, text: str, language: str | None = None) -> list[str]:
        return self._vocabularies[language or self.language].terms(text)

    def words(self, text: str, language: str | None = None) -> list[str]:
        return [term for term in self.terms(text, language) if "_" not in term]

    def term(self, label: str, language: str | None = None) -> str:
        return "_".join(self._vocabularies[language or self.language].label(label))

    def rarity(self, term: str, language: str | None = None) -> float:
        return rarity(self.surface(term).split() or [""], language or self.language)

    def surface(self, term: str, language: str | None = None) -> str:
        lexicon = load_lexicon()
        return lexicon.surface(term) or " ".join(lexicon.surface(s) or s for s in term.split("_"))
