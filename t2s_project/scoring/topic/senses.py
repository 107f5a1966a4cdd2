"""A WordNet sense as one of a topic's sources of terms."""

from t2s_project.query.expansion import signs_of, widen
from t2s_project.scoring.topic.model import Source
from t2s_project.text.lexicon import BROADER, Lexicon


def sense_source(lexicon: Lexicon, sense: int, weight: float) -> Source:
    names, cues = widen(lexicon, [sense])
    broader = lexicon.related(sense, *BROADER, "pertainym", "similar")[:1]
    note = ", ".join(lexicon.lemmas(sense)[:4])
    note += "".join(f" ({lexicon.lemmas(other)[0]})" for other in broader)
    return Source("sense", lexicon.name(sense), weight, names, cues, note, signs_of(lexicon, sense))
