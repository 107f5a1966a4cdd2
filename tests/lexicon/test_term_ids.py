"""A page's terms as arrays behave as the dictionary of counts that they stand for."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import Document
from t2s_project.store.records import pack_body, pack_terms, unpack_sketch, unpack_terms
from t2s_project.text.terms import PageTerms, TermColumn, forget_terms
from tests.topic.pages import BIRD, TAX, Reader

TERMS = st.text("ab_%é鳥", min_size=1, max_size=30)
COUNTS = st.dictionaries(TERMS, st.integers(1, 10**6))


@given(COUNTS, COUNTS)
def test_counts_are_looked_up_raised_and_stored(own, other):
    page, asked = PageTerms.of("en", own, ["a"], ["b", "a"]), list(other)
    for _ in ("by its terms", "by its ids"):
        assert page.counts.select(page.counts.among(asked)) == {
            t: own[t] for t in own.keys() & asked
        }
    raised = {term: max(own.get(term, 0), other.get(term, 0)) for term in own | other}
    assert page.raised_to(other).counts == raised
    packed = pack_terms(page, b"sketch")
    assert (unpack_terms(packed), unpack_sketch(packed)) == (page, b"sketch")


def test_terms_as_the_releases_stored_them():
    first = ["en", {"owl": 2, "barn_owl": 1}, ["owl"], [], ["bird"]]
    for fields in (first, [*first, b"sketch"]):
        assert unpack_terms(pack_body(msgpack.encode(fields))) == PageTerms.of(*first)


def test_a_column_computes_each_term_once_and_grows():
    forget_terms("xx")
    asked = []
    lengths = TermColumn(lambda terms: asked.extend(terms) or list(map(len, terms)), int)
    for size in range(1, 300, 50):
        page = PageTerms.of("xx", {"x" * n: 1 for n in range(1, size + 1)})
        assert np.array_equal(lengths[page.counts], range(1, size + 1))
    assert len(asked) == len(set(asked)) == 251


def test_a_page_keeps_its_scores_when_a_new_dictionary_is_begun():
    reader = Reader("birds")
    terms, sketch = reader.terms(BIRD), reader.sketch(BIRD)
    forget_terms("en")
    assert reader.terms(TAX).counts.dictionary is not terms.counts.dictionary
    assert reader.scorer.model.sketch(terms) == sketch == reader.sketch(BIRD)


def test_tokens_know_their_lines_also_across_dictionaries():
    analyzer = Analyzer()
    document = Document(url="", title="Barn\nowls", text="The owls, 12 nests\n\neggs")
    tokens = analyzer.page_terms(document).counts.tokens
    forget_terms("en")
    tokens = tokens.followed_by(analyzer.tokens("moss\nwet twigs", "en"))
    spans = tokens.spans([(line, 0, 1) for line in range(6)]).T
    lines = [tokens.dictionary.terms(tokens.ids[start:stop]) for start, stop in spans]
    assert lines == [["barn", "owl"], ["owl", "nest"], [], ["egg"], ["moss"], ["wet", "twig"]]
    assert tokens.spans([(1, 0.5, 1)]).tolist() == [[3], [4]]
