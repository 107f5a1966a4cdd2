"""WordNet senses as word vectors, to choose among a word's senses by what stands around it."""

from functools import lru_cache

from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.vectors import Vectors, vectors_in

MOST_RELATED = 12


@lru_cache(maxsize=4096)
def sense_vector(sense: int, without: str = "") -> Vectors:
    """From its synonyms and the senses next to it, less the term that all the rivals share."""
    lexicon = load_lexicon()
    parents = lexicon.related(sense, *BROADER, "topic")
    further = [above for parent in parents for above in lexicon.related(parent, *BROADER)]
    further += lexicon.related(sense, "hyponym", "instance")[:MOST_RELATED]
    weights = {
        term: weight
        for senses, weight in ((further, 0.4), ([sense, *parents], 1.0))
        for related in senses
        for term, _, _ in lexicon.terms(related)
        if term and term != without
    }
    return vectors_in("en").of_text(weights)
