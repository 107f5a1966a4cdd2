"""Which words meet, as a search and a topic show it."""

import pytest

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.search.searcher import Searcher
from t2s_project.store.store import Store
from t2s_project.text.lexicon import load_lexicon
from tests.search.test_search import OTHER, add
from tests.topic.pages import Reader

PAGES = {
    "Sowing": ("en", "Sow the seeds in spring. Each seed needs light, so cover the seeds thinly."),
    "Views": ("en", "See the view. You can see what we saw, and what few have seen or will see."),
    "Knives": ("en", "A sharper knife is safer. Hone it until it is sharper, or the sharpest."),
    "Frontera": ("es", "Las deportaciones crecen. Cada deportación separa a los deportados."),
    "Liga": ("es", "Los deportes unen. El deporte escolar y los deportes de equipo crecen."),
    "Whole": ("en", "Call sqlite3_vtab_in() in the planner, and then os.path.join for the file."),
    "Pieces": ("en", "Each vtab of sqlite3 has a vtab module. The os may join a path to a path."),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with Store.open(tmp_path_factory.mktemp("data"), create=True) as store:
        add(store, {title: (OTHER, *page) for title, page in PAGES.items()})
        searcher = Searcher(store)
        yield lambda text: [hit.page.title for hit in searcher.search(text).hits]


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("seed", ["Sowing"]),
        ("see", ["Views"]),
        ("sharp", ["Knives"]),
        ("deportación", ["Frontera"]),
        ("deportes", ["Liga"]),
        ("sqlite3_vtab_in", ["Whole", "Pieces"]),
        ("os.path.join", ["Whole", "Pieces"]),
        ("vtab", ["Pieces", "Whole"]),
    ],
)
def test_search(found, query, titles):
    assert found(query) == titles


@pytest.mark.parametrize(
    ("query", "kept", "dropped"),
    [
        ("seeds", "Sowing", "Views"),
        ("sharp", "Knives", "Views"),
        ("deportaciones", "Frontera", "Liga"),
        ("deportes", "Liga", "Frontera"),
    ],
)
def test_topic(query, kept, dropped):
    reader = Reader(query, language=PAGES[kept][0])
    assert [reader.keeps(PAGES[title][1] * 3) for title in (kept, dropped)] == [True, False]


@pytest.mark.parametrize("name", ["sqlite3_vtab_in", "os.path.join"])
def test_a_topic_asks_for_a_whole_identifier(name):
    reader, other = Reader(name), PAGES["Sowing"][1] * 3
    assert [reader.keeps(PAGES[title][1] + other) for title in ("Whole", "Pieces")] == [True, False]


@pytest.mark.parametrize(
    ("language", "groups"),
    [
        ("en", "seed seeds seeded seeding, see sees saw seen"),
        ("en", "flatter flattered, flat flattest, hinder, hind, summons, summon"),
        ("en", "cola colas, colon, stamina, stamen, pants, pant"),
        ("en", "sharp sharper sharpest, large larger largest, old older, happy happier"),
        ("en", "stranger, strange strangest, number, numb, forest, fore, owner, own, Faber, fab"),
        ("es", "deportación deportaciones deportados, deporte deportes deportivo"),
        ("es", "casa casas, caso casos, universidad universidades, universo, puerta, puerto"),
        ("es", "gato gata gatos, contaminación contaminar contaminante, cubrir cubre"),
        ("es", "sol solar, sólido sólidos"),
        ("fr", "port ports, porte portes"),
        ("it", "casa case, caso casi"),
        ("pt", "universidade universidades, universo"),
        ("nl", "universiteit universiteiten, universum"),
    ],
)
def test_each_group_of_words_has_a_term_of_its_own(language, groups):
    analyzer = Analyzer(language=language)
    terms = [set(map(analyzer.term, group.split())) for group in groups.split(",")]
    assert [len(group) for group in terms] == [1] * len(terms)
    assert len(set.union(*terms)) == len(terms)


def test_a_verb_in_ed_has_only_its_own_senses():
    lexicon = load_lexicon()
    assert all("seed" in lexicon.lemmas(reading.sense) for reading in lexicon.senses("seed"))
