"""One language's way from a word to its stem."""

from functools import cached_property, lru_cache

from t2s_project.knowledge.lexicon import load_lexicon
from t2s_project.knowledge.snowball import stemmer
from t2s_project.knowledge.stopwords import ACRONYMS, stop_words
from t2s_project.knowledge.words import BREAK, LONGEST_WORD, split_words, strip_accents


class Stemming:
    def __init__(self, language: str) -> None:
        self.language = language
        self.stop_words, self.grammar = stop_words(language)

    @cached_property
    def _snowball(self):
        return stemmer(self.language) or str

    def stems(self, text: str) -> list[str]:
        return [self.stem(word) for word in split_words(text)]

    def stem(self, word: str) -> str:
        if len(word) > LONGEST_WORD:
            return BREAK
        if self.language == "en" and word in ACRONYMS:
            return word
        word = word.lower()
        if word in self.stop_words or not word.isalpha():
            return word
        if self.language == "en":
            word = word if word.isascii() else strip_accents(word)
            return load_lexicon().word_term(word) or self._snowball(word)
        return self._snowball(strip_accents(word))


@lru_cache(maxsize=64)
def stemming_for(language: str) -> Stemming:
    return Stemming(language)
