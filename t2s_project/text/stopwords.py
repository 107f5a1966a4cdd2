"""Stop words: those that say nothing about a topic."""

from itertools import islice

import stopwordsiso

from t2s_project.text.frequencies import word_frequencies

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


def stop_words(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """A language's stop words, and those among them that are pure grammar."""
    if language == "en":
        return ENGLISH_STOP_WORDS, ENGLISH_GRAMMAR
    listed = frozenset(stopwordsiso.stopwords({"sr": "hr", "bs": "hr"}.get(language, language)))
    ranked = list(islice((w for _, words in word_frequencies(language) for w in words), _STOP_RANK))
    if not ranked:
        return listed, frozenset(word for word in listed if len(word) <= 3)
    return listed.intersection(ranked), listed.intersection(ranked[:_GRAMMAR_RANK])
