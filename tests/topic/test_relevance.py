import random
from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.scoring.topic.feedback import Example
from t2s_project.scoring.topic.profile import information_gain, information_ratio
from t2s_project.store.records import pack_terms, unpack_sketch, unpack_terms
from tests.topic.pages import BIRD, CAR, CAT, TAX, Reader, page

FILLER = ("report method result table sample value study group figure week team note "
    "office paper test change level month review summary").split()  # fmt: skip


def prose(seed, *words, length=150):
    chance = random.Random(seed)
    found = [*words, *chance.choices(FILLER, k=length)]
    chance.shuffle(found)
    return " ".join(found) + "."


@pytest.mark.parametrize(
    ("query", "language", "on", "off"),
    [
        ("birds", "en", "bird", TAX),
        ("birds", "en", "The albatross and the petrel.", TAX * 20 + "A bird sang."),
        ("птицы", "ru", "птица", "Суд рассмотрел дело о налоге."),
        ("aves", "es", "Las aves construyen nidos.", "El tribunal revisó el impuesto."),
        ("鸟类的迁徙", "zh", "每年秋天，鸟类向南方迁徙。", "法院审理了税务案件。"),
        ("owls or tax", "en", TAX, CAR),
        ("zorblax", "en", "Zorblax is new.", BIRD),
        ("birds -albatross", "en", "The robin is a bird.", BIRD),
    ],
)
def test_one_page_is_judged_with_no_statistics(query, language, on, off):
    reader = Reader(query, language=language)
    assert (reader.assess(on).on_topic, reader.assess(off).on_topic) == (True, False)


def test_every_part_must_hold():
    reader = Reader("perovskite solar cell degradation")
    cells = "A solar cell turns light into power. Solar cells are made of silicon. " * 5
    assert not reader.keeps(cells, "Solar cells")
    assert not reader.keeps(cells + "Their degradation is slow.", "Solar cell degradation")
    assert not reader.keeps("Perovskite is a mineral. " * 5, "Perovskite")
    assert reader.keeps(cells + "Moisture speeds the degradation of perovskite films.")


@pytest.mark.parametrize("adapt", ["ig", "rsi", "off"])
def test_a_niche_keeps_its_pages_and_rejects_their_neighbours(adapt):
    broad = ["battery", "recycling", "lithium", "cathode"] * 4
    niche = [prose(n, *broad, *["zorblax"] * 3) for n in range(10)]
    neighbours = [prose(n, *broad, *broad) for n in range(10, 50)]
    reader = Reader("zorblax battery recycling", adapt=adapt)
    for _ in range(3):
        reader.learn(niche + neighbours)
    assert all(map(reader.keeps, niche))
    assert not any(map(reader.keeps, neighbours))


def test_a_crawl_that_is_all_on_topic_keeps_it_all():
    kinds = ["owl", "sparrow", "albatross", "penguin", "petrel", "bird"]
    habits = ["lays two eggs in its nest", "moults its feathers", "has a short beak and long wings"]
    pages = [
        f"The {kind} {habit}. " * 6 + prose(n, length=n)
        for n, (kind, habit) in enumerate(3 * list(product(kinds, habits)))
    ]
    reader = Reader("birds")
    reader.learn(pages)
    assert all(map(reader.keeps, pages))


def test_the_alternative_with_fewer_pages_is_not_crowded_out():
    owls = [prose(n, *["owl", "nest", "feather", "beak"] * 6) for n in range(40)]
    taxes = [prose(n, *["tax", "income", "deduction", "penalty"] * 6) for n in range(40, 44)]
    reader = Reader("owls or tax")
    reader.learn([*owls, *taxes, *(prose(n, *["engine", "gearbox"] * 9) for n in range(44, 90))])
    weights = reader.scorer.model.state.profile.weights
    assert weights["penalti"] > 0.6 * weights["feather"] > 0


def test_off_topic_seeds_do_not_become_the_topic():
    seeds = [TAX + prose(n) for n in range(30)]
    reader = Reader("birds")
    reader.learn(seeds)
    assert not any(map(reader.keeps, seeds))
    assert reader.keeps(BIRD)


def test_a_soft_error_is_never_on_topic():
    reader, document = Reader("birds", threshold=0.0), replace(page(BIRD), soft_error=True)
    assessment = reader.scorer.assess(document, reader.terms(BIRD))
    assert (assessment.relevance, assessment.on_topic, assessment.sample) == (0, False, b"")


def test_the_threshold_moves_the_verdict():
    text = prose(1, "bird", "bird", "bird")
    relevance = Reader("birds").relevance(text)
    assert Reader("birds", threshold=relevance - 0.01).keeps(text)
    assert not Reader("birds", threshold=relevance + 0.01).keeps(text)


@pytest.mark.parametrize(("adapt", "moves"), [("ig", True), ("rsi", True), ("off", False)])
def test_adaptation_learns_the_words_that_go_with_the_topic(adapt, moves):
    company = ["quark", "gluon", "meson"] * 3
    reader = Reader("zorblax", adapt=adapt)
    like, unlike = prose(98, "zorblax", *company), TAX + prose(99, "zorblax")
    before = reader.relevance(like), reader.relevance(unlike)
    reader.learn([prose(n, *company, *["zorblax"] * 6) for n in range(15)])
    reader.learn([TAX + prose(n) for n in range(15, 30)])
    assert (reader.relevance(like) > before[0], reader.relevance(unlike) < before[1]) == (
        moves,
    ) * 2


def test_the_two_adaptive_weights():
    on, off = np.array([4.0, 2.0, 0.0]), np.array([0.0, 2.0, 4.0])
    assert information_gain(on, off, 4, 4) == pytest.approx([1, 0, -1], abs=0.01)
    assert information_ratio(on, off, 4, 4).tolist() == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("seed", "meant", "other"),
    [
        ("The crane is a wading bird. The whooping crane is a tall bird.", "whooper", "davit"),
        ("The crane is a lifting device, like the derrick and the davit.", "davit", "whooper"),
    ],
)
def test_the_seeds_choose_the_sense(seed, meant, other):
    reader = Reader("crane")
    reader.learn([seed])
    priorities = reader.priorities(
        f'<p><a href="/1">{meant}</a></p><p><a href="/2">{other}</a></p>'
    )
    assert priorities["/1"] > 2 * priorities["/2"]


def test_a_correction_teaches_like_pages_and_can_be_taken_back():
    reader, other_car = Reader("jaguar"), "The dealer gave the Jaguar saloon a new engine."
    reader.learn([CAT, CAR])
    learned = reader.scorer.teach([Example(reader.sketch(CAR), False)])
    restarted = Reader(reader.topic, learned=learned)
    assert (restarted.keeps(CAT), restarted.keeps(other_car)) == (True, False)
    reader.scorer.teach([])
    assert reader.keeps(other_car)


def test_new_queries_keep_the_query_and_add_what_was_learned():
    reader = Reader("zorblax")
    reader.learn([prose(n, *["zorblax", "gluon"] * 9) for n in range(5)] + [TAX, prose(9)])
    assert reader.scorer.queries(1) == ["zorblax gluon"]


def test_a_new_query_does_not_repeat_the_querys_own_phrase():
    reader = Reader("birds of prey")
    reader.learn([prose(n, *["birds of prey", "talons"] * 9) for n in range(5)] + [TAX, prose(9)])
    assert [query for query in reader.scorer.queries(40) if query.count("prey") > 1] == []
    assert "birds of prey talon" in reader.scorer.queries(1)[0]


def test_a_model_has_a_say_in_verdicts():
    try:
        reader = Reader("video games", model="Xenova/all-MiniLM-L6-v2")
    except InputError as error:
        pytest.skip(str(error))
    halo = "Halo is a first-person shooter for the Xbox, in which the player fights aliens."
    sketch, model = reader.sketch(halo, "Halo"), reader.scorer.model
    assert model.evidence(sketch).features["model"] > 0.2 and reader.keeps(halo, "Halo")
    game = "This video game has ten levels and a final boss."
    learned = reader.learn([game, "Arcade video games kept high scores.", TAX, BIRD])
    restarted = Reader(reader.topic, learned=learned)
    assert (restarted.keeps(game), restarted.keeps(TAX)) == (True, False)
    reader.scorer.teach([Example(reader.sketch(game), False)])
    assert not reader.keeps(game)


def test_the_last_word_of_a_phrase_is_not_the_phrase():
    reader = Reader("solar cells")
    biology = "The cell divides after its nucleus has copied the chromosomes, and tissue grows. "
    assert not reader.keeps(biology * 5, "The cell")
    assert reader.keeps("A solar cell is silicon. The cell turns sunlight into electricity. " + TAX)


@pytest.mark.parametrize("query", ["full text search", "full-text search"])
def test_a_long_compound_is_found_without_its_commonest_first_word(query):
    body = prose(1, *["text search"] * 5)
    assert Reader(query).keeps(body)
    assert not Reader(f'"{query}"').keeps(body)
    assert not Reader(query).keeps(
        "The police called off their search for the lost climber at dusk. A helicopter and two "
        "dogs will join the search of the north ridge tomorrow, if the snow stops."
    )


def test_a_kept_sketch_serves_only_the_topic_that_made_it():
    birds, cats = Reader("birds"), Reader("cats")
    sketch = birds.sketch(BIRD)
    packed = pack_terms(birds.terms(BIRD), birds.scorer.model.keep(sketch))
    assert unpack_terms(packed) == birds.terms(BIRD)
    assert Reader("birds").scorer.model.restore(unpack_sketch(packed)) == sketch
    assert cats.scorer.model.restore(unpack_sketch(packed)) is None
    assert unpack_sketch(pack_terms(birds.terms(BIRD))) == b""


def test_a_page_in_the_topics_language_need_not_have_the_terms_of_foreign_pages():
    reader = Reader("Vögel", language="de")
    own = "Im Frühling baut die Amsel ihr Nest in der Hecke, und die Jungen werden dort gefüttert."
    tax = "Im Frühling hat das Gericht über die Steuer entschieden, und die Klage ist abgewiesen."
    english = [f"{text * 3}{prose(n, length=9)}" for text in (BIRD, TAX) for n in range(15)]
    reader.learn([*english, *(f"{tax} {word}" for word in ("Urteil", "Frist", "Amt", "Akte"))])
    adaptation = reader.scorer.model.adaptation
    assert adaptation(reader.sketch(TAX))["profile"] < -0.5
    assert adaptation(reader.sketch(own))["profile"] > -0.02
    assert not reader.keeps(tax)
