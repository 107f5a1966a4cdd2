"""Word frequencies in general language, and stop words.

The frequencies are wordfreq's. Its data is CC BY-SA, so T2S copies none. It takes longer to
import than some commands do to run, so it is imported when a table is needed.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

_TABLES = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}

# No term even inside a label, as "of" in "bird of prey".
ENGLISH_GRAMMAR = frozenset(
    """a about above across after against along although am among an and any are around as at be
    because been before behind being below beneath beside besides between beyond both but by can
    cannot could did do does doing down during each either every for from had has have having he her
    here hers herself him himself his how i if in into is it its itself may me might must my myself
    neither no nor not of off on onto or our ours ourselves out over per shall she should since so
    some such than that the their theirs them themselves then there these they this those though
    through throughout thus to too toward towards under unless until up upon us versus very via vs
    was we were what when where whereas whether which while who whom whose why will with within
    without would yet you your yours yourself yourselves""".split()
)

# The rest are dropped only where no label uses them.
ENGLISH_STOP_WORDS = ENGLISH_GRAMMAR | frozenset(
    """again ago al all almost already also always another anyone anything aren away became become
    becomes becoming couldn despite didn doesn don done eg else enough especially et etc even ever
    everyone everything few further generally get gets getting got hadn hasn haven hence however ie
    indeed instead isn just least less let like ll made mainly make makes making many maybe more
    moreover most mostly much nearly never nevertheless none nothing now often once one ones only
    other others otherwise own particularly perhaps probably quite rather re really said same say
    says several shouldn someone something sometimes soon still therefore together two typically use
    used uses using usually various ve wasn well weren whatever whenever whilst
    wouldn""".split()
)

# Written in capitals, these are not pronouns.
ACRONYMS = frozenset({"IT", "US", "WHO"})

# Ranks by frequency. Further down, the lists hold words like "employment" and "law".
_GRAMMAR_RANK, _STOP_RANK = 80, 200


def word_frequencies(language: str, size: str = "small") -> Iterator[tuple[float, list[str]]]:
    """Each frequency with its words, commonest first; nothing for a language with no table.

    "small" goes down to one in a million words, and "large" to one in a hundred million, for
    the languages that have it.
    """
    import wordfreq

    name = _TABLES.get(language, language)
    file = _files(size).get(name) or _files("small").get(name)
    # `get_frequency_list` would keep every table that was ever read.
    for centibels, words in enumerate(wordfreq.read_cBpack(file) if file else ()):
        if words:
            yield 10 ** (-centibels / 100), words


def has_frequencies(language: str) -> bool:
    return _TABLES.get(language, language) in _files("small")


def look_up(words: Iterable[str], language: str, size: str) -> dict[str, float]:
    """The frequencies of those of a few lower-case words that a table has."""
    folded = {word.casefold(): word for word in words}
    return {
        folded[word]: frequency
        for frequency, band in word_frequencies(language, size)
        for word in filter(folded.__contains__, band)
    }


@cache
def _files(size: str) -> dict[str, str]:
    import wordfreq

    return wordfreq.available_languages(size)


def stop_words(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """A language's stop words, and those among them that are pure grammar."""
    if language == "en":
        return ENGLISH_STOP_WORDS, ENGLISH_GRAMMAR
    import stopwordsiso

    listed = frozenset(stopwordsiso.stopwords({"sr": "hr", "bs": "hr"}.get(language, language)))
    ranked = list(islice((w for _, words in word_frequencies(language) for w in words), _STOP_RANK))
    if not ranked:
        return listed, frozenset(word for word in listed if len(word) <= 3)
    return listed.intersection(ranked), listed.intersection(ranked[:_GRAMMAR_RANK])
