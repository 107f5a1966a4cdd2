import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from t2s_project.cli.main import main
from t2s_project.config.spec import TopicSpec
from t2s_project.crawl.analysis import PageAnalyzer
from t2s_project.crawl.topic import Definition
from t2s_project.demo import web
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.scoring.placement import Placement, Scores
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.search import catalog, matching
from t2s_project.search.model import Filters
from t2s_project.search.searcher import Searcher
from t2s_project.service.corpus import StoredCorpus
from t2s_project.store.answers import ModelAnswers
from t2s_project.store.model import Correction
from t2s_project.store.phrases import PhraseIndex
from t2s_project.store.records import Visit
from t2s_project.store.store import CrawlInfo, Store

BIRDS, LAW, OTHER = ("Nature", "Birds"), ("Law",), ("Unsorted",)
KNOWLEDGE = Knowledge(tuple(TaxonomyClass(path) for path in (("Nature",), BIRDS, LAW)), ())
FILLER = "The committee met again on Monday to review the annual budget. " * 12
PAGES = {
    "Bird": (BIRDS, "en", "A bird has feathers and a beak. Birds lay eggs in nests."),
    "Albatross": (OTHER, "en", "The albatross glides over the ocean for days."),
    "Zorblet": (BIRDS, "en", "The zorblet has green feathers and a hooked beak."),
    "Red kite": (BIRDS, "en", "The red kite is a bird with a forked tail."),
    "Tax": (LAW, "en", f"{FILLER}A tax on every caged bird was repealed in 1918. {FILLER}"),
    "Contract": (LAW, "en", "A contract binds two parties."),
    "The Who - Bands": (OTHER, "en", "They played loud music."),
    "Volcán": (OTHER, "es", "Los volcanes de Chile expulsan lava y cenizas."),
    "Птица": (OTHER, "ru", "У птицы есть перья и клюв."),
    "迁徙": (OTHER, "zh", "许多鸟类每年秋天向南迁徙。"),
}


def add(store, pages, crawl="nature", strategy="t2s", **fields):
    topic = compile_topic(TopicSpec(query=crawl, strategy=strategy), KNOWLEDGE)
    page_analyzer = PageAnalyzer(Definition(KNOWLEDGE, topic))
    store.save_crawl(CrawlInfo(crawl, crawl, *page_analyzer.definition.packed()))
    for title, (path, language, text) in pages.items():
        body = f'<html lang="{language}"><title>{title}</title><main><p>{text}</p></main>'
        url = f"https://www.{path[0].lower()}.example/{title.split()[0]}"
        record = page_analyzer.record(
            url, body.encode(), {"content-type": "text/html;charset=utf-8"}, ""
        )
        own = {
            "placement": Placement(path, Scores(t2s=0.5)),
            "date": "2001" if path == LAW else None,
        }
        store.add(crawl, [replace(record, **own | fields)])


def titles(search, text, *filters, **options):
    return [hit.page.title for hit in search(text, *filters, **options).hits]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Store.open(tmp_path_factory.mktemp("data"), create=True) as store:
        add(store, PAGES)
        yield store


@pytest.fixture(scope="module")
def search(filled):
    return Searcher(filled).search


@pytest.fixture(scope="module")
def with_positions(tmp_path_factory):
    """The same pages. The index of phrases has an older text of one, and lacks another."""
    with Store.open(tmp_path_factory.mktemp("data"), create=True) as store:
        add(store, {title: PAGES[title] for title in PAGES if title != "Zorblet"})
        add(store, {"Contract": (LAW, "en", "It has a forked tail, and green feathers.")})
        assert sum(PhraseIndex(store.database).extend()) == len(PAGES) - 1
        add(store, {title: PAGES[title] for title in ("Zorblet", "Contract")}, fetched_at=4e9)
        yield Searcher(store).search


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path, create=True) as store:
        yield store


def test_a_topic_finds_its_kinds_and_its_class_before_a_passing_mention(search):
    found = titles(search, "birds")
    assert found[0] == "Bird" and found.index("Zorblet") < found.index("Tax")
    assert set(found) == {"Bird", "Red kite", "Albatross", "Zorblet", "Tax"}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("bird with a forked tail", "Red kite"),
        ("tax on birds", "Tax"),
        ("the who", "The Who - Bands"),
        ("1918", "Tax"),
        ("volcán", "Volcán"),
        ("ceniza de los volcanes", "Volcán"),
        ("птицами", "Птица"),
        ("鸟类的迁徙", "迁徙"),
    ],
)
def test_a_specific_query_puts_its_page_first(search, text, first):
    assert titles(search, text)[0] == first


def test_pages_that_are_only_similar_are_no_hits(search):
    assert titles(search, "zorblet") == ["Zorblet"]
    assert titles(search, "xyzzy") == []


def test_the_stop_words_of_one_language_do_not_match_in_another(store):
    city = (OTHER, "en", "Los Angeles has a Tour de Force.")
    add(store, {"City": city, "Bird": PAGES["Bird"], "Volcán": PAGES["Volcán"]})
    assert titles(Searcher(store).search, "ceniza de los volcanes") == ["Volcán"]


def test_quoted_words_are_required_and_others_can_be_excluded(search):
    assert titles(search, 'bird "forked tail"') == ["Red kite"]
    assert set(titles(search, "birds -feathers -tax")) == {"Red kite", "Albatross"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"feathers and a beak"', {"Bird"}),
        ('"beak feathers"', set()),
        ('"forked tail", "green feathers" or "tail forked"', {"Red kite", "Zorblet"}),
        ('"forked tail", contract, the', {"Red kite", "Contract"}),
        ('beak and "green feathers"', {"Zorblet"}),
        ('"with a"', {"Red kite"}),
        ('"feather"', {"Bird", "Zorblet"}),
        ('beak -"green feathers"', {"Bird"}),
        ('beak -"feathers green"', {"Bird", "Zorblet"}),
        ('"鸟类每年"', {"迁徙"}),
        ('"每年鸟类"', set()),
        ("-feathers", set(PAGES) - {"Bird", "Zorblet"}),
        ('-"forked tail" -tax', set(PAGES) - {"Red kite", "Tax"}),
    ],
)
def test_phrases_and_exclusions(search, with_positions, monkeypatch, text, expected):
    assert set(titles(with_positions, text, limit=20)) == expected
    monkeypatch.setattr(matching, "MOST_NAMED", 1)  # as if the phrase were common
    assert set(titles(with_positions, text, limit=20)) == expected
    assert set(titles(search, text, limit=20)) == expected


def test_a_snippet_shows_the_phrase(search):
    (hit,) = search('committee "was repealed in"').hits
    assert "was repealed in" in [hit.snippet.text[a:b] for a, b in hit.snippet.marks]


def test_a_minus_word_is_no_option(filled, capsys):
    assert main(["search", "beak", "-hooked", "--json", "--data", str(filled.data)]) == 0
    assert [json.loads(line)["title"] for line in capsys.readouterr().out.splitlines()] == ["Bird"]


def test_words_that_no_page_has_find_pages_by_meaning(search):
    results = search("melodies")
    assert (results.by_meaning, [hit.page.title for hit in results.hits]) == (
        True,
        ["The Who - Bands"],
    )
    assert not search("music").by_meaning
    assert titles(search, '"melodies"') == []


def test_a_deleted_crawl_leaves_no_trace_and_the_others_whole(store):
    add(store, {"Bird": PAGES["Bird"]})
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN"
    names = [
        n for (n,) in store.database.rows(f"{tables} ('facts', 'clusters', 'sqlite_sequence')")
    ]

    def rows():
        return {name: list(store.database.rows(f"SELECT * FROM {name}")) for name in names}

    before, search = rows(), Searcher(store).search
    add(store, {"Zorblet": PAGES["Zorblet"]}, crawl="a")
    store.correct("a", Correction(store.page(2).url, LAW, True))
    ModelAnswers(store, "a").claim(store.page(2).url, 5)
    for crawl in ("a", "nature", "aa"):
        store.save_note(crawl, "held out", b"x")
    assert titles(search, "zorblet") == ["Zorblet"]
    store.delete_crawl("a")
    assert rows() == before
    assert [store.note(crawl, "held out") for crawl in ("a", "nature", "aa")] == [b"", b"x", b"x"]
    assert titles(search, "beak") == ["Bird"]
    assert store.index.searcher().doc_freq("text", "zorblet") == 0
    add(store, {"Contract": PAGES["Contract"]}, crawl="a")
    assert titles(search, "contract", Filters(crawls=("a",))) == ["Contract"]


@given(st.text() | st.text('"-*():^ ,\\ANDORbird\0\ud800'))
def test_any_text_is_a_query(search, text):
    results = search(text, limit=20, explain=True)
    scores = [hit.score for hit in results.hits]
    assert scores == sorted(scores, reverse=True)
    assert results.total == len(scores)


def test_a_huge_query_is_cut_short(search):
    assert titles(search, "contract " + "x y z " * 100_000)[0] == "Contract"


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters(clusters=("nature",)), {"Bird", "Red kite", "Zorblet"}),
        (Filters(clusters=("Nat",)), set()),
        (Filters(hosts=("law.example",)), {"Tax"}),
        (Filters(hosts=("aw.example",)), set()),
        (Filters(languages=("es",)), set()),
        (Filters(before=1e9), {"Tax"}),
        (Filters(after=1e9, clusters=("Law", "Unsorted")), {"Albatross"}),
    ],
)
def test_filters(search, filters, expected):
    assert set(titles(search, "birds", filters)) == expected


def test_a_filter_reaches_pages_far_down_the_ranking(search, monkeypatch):
    monkeypatch.setattr(matching, "DEPTH", 1)
    monkeypatch.setattr(matching, "LEAST_DEPTH", 1)
    monkeypatch.setattr(matching, "MOST_NAMED", 0)
    assert titles(search, "bird", Filters(clusters=("Law",)), limit=1) == ["Tax"]


def test_paging_and_facets(search):
    results = search("birds", limit=2, offset=1)
    assert [hit.page.title for hit in results.hits] == titles(search, "birds")[1:3]
    assert (results.total, results.more) == (5, False)
    assert results.clusters == {BIRDS: 3, OTHER: 1, LAW: 1}


@pytest.mark.parametrize(
    ("text", "marked"),
    [("repealed taxes", ["tax", "repealed"]), ("volcán", ["volcanes"]), ("鸟类", ["鸟", "类"])],
)
def test_the_snippet_marks_the_words(search, text, marked):
    snippet = search(text).hits[0].snippet
    assert [snippet.text[start:stop] for start, stop in snippet.marks] == marked


def test_the_snippet_starts_at_the_sentence(search):
    text = search("repealed").hits[0].snippet.text
    assert text.startswith("…A tax on every") and text.endswith("…") and len(text) < 250


def test_a_hit_has_its_best_passage_and_that_sections_address(store, capsys):
    sections = '</p><h2 id="nest">Nests</h2><p>{0}</p><h3 id="a b">Diet</h3><p>{0}{0}</p><p>{1}'
    text = f"Owls eat at night. {FILLER}" + sections.format(FILLER, "In winter they eat voles.")
    add(store, {"Owl": (BIRDS, "en", text)})
    (hit,) = Searcher(store).search("what they eat in winter").hits
    assert hit.passage.text.endswith("In winter they eat voles.") and len(hit.passage.text) <= 600
    assert hit.passage.headings == ("Nests", "Diet")
    assert hit.section_url == "https://www.nature.example/Owl#a%20b"
    assert Searcher(store).search("nests").hits[0].section_url.endswith("#nest")
    assert Searcher(store).search("night").hits[0].section_url.endswith("/Owl")
    assert main(["search", "voles", "--data", str(store.data)]) == 0
    assert "/Owl#a%20b\n" in capsys.readouterr().out


@pytest.mark.parametrize("text", ["remove red eyes from a photo", "red eyes photo removal"])
def test_a_glossary_does_not_win_for_having_every_word(store, text):
    words = ("red", "eyes", "photo", "remove", "removal")
    glossary = " ".join(f"See {word}. {FILLER * 3}" for word in words)
    answer = "A flash makes the eyes in a photo red. This filter takes the red out of the eyes."
    add(store, PAGES | {"Glossary": (OTHER, "en", glossary), "Flash": (OTHER, "en", answer)})
    assert titles(Searcher(store).search, text)[0] == "Flash"


def test_an_identifier_is_found_whole(store):
    parts = (OTHER, "en", "The max path is a path of max length, so sync the path.")
    add(store, {"Max path": parts, "Limits": (OTHER, "en", f"{FILLER} See MAX_PATH. {FILLER}")})
    first = Searcher(store).search("max_path").hits[0]
    assert first.page.title == "Limits"
    assert [first.snippet.text[a:b] for a, b in first.snippet.marks] == ["MAX_PATH"]


def test_a_page_shows_as_its_best_crawl_has_it(store):
    page = {"Dinosaur": (BIRDS, "en", "A dinosaur is an extinct reptile.")}
    add(store, page, crawl="birds", on_topic=False, relevance=0.1)
    add(store, page, crawl="fossils", on_topic=True, relevance=0.9, placement=Placement(OTHER))
    add(store, page, crawl="reptiles", on_topic=True, relevance=0.6)
    (hit,) = Searcher(store).search("dinosaur").hits
    assert (hit.page.crawl, hit.page.on_topic) == ("fossils", True)
    assert StoredCorpus(store).best_page_at(hit.page.url) == hit.page


def test_the_explanation_adds_up(search):
    hits = {hit.page.title: hit for hit in search("birds", explain=True).hits}
    for hit in hits.values():
        assert sum(hit.explanation.parts.values()) == pytest.approx(hit.score)
    assert hits["Albatross"].explanation.kinds == ("albatross",)
    assert hits["Zorblet"].explanation.query_clusters == ("Nature/Birds",)


def test_a_paper_crawl_is_ranked_by_words_and_t2s_alone(store):
    add(store, {title: PAGES[title] for title in ("Bird", "Albatross", "Tax")}, strategy="paper")
    bird, tax = Searcher(store).search("birds", explain=True).hits
    assert bird.explanation.parts == {"words": 1.0, "t2s": 1.0}
    assert list(tax.explanation.parts) == ["words"]


def test_copies_are_folded_and_changes_are_seen_at_once(store):
    search, owl = Searcher(store).search, (BIRDS, "en", "An owl hoots.")
    assert titles(search, "hoots") == []
    add(store, {"Owl": owl})
    (original,) = store.pages("nature")
    add(store, {"Copy": (BIRDS, "en", "An owl hoots and hoots. Zzyzx.")}, duplicate_of=original.url)
    add(store, {"Owl": owl}, crawl="night")
    add(store, {"About": owl}, media_type="text/turtle")
    (hit,) = search("hoots").hits
    assert (hit.page.title, hit.duplicates) == ("Owl", ("https://www.nature.example/Copy",))
    assert titles(search, "zzyzx") == ["Copy"]
    night = Filters(crawls=("night",))
    assert [hit.page.crawl for hit in search("hoots", night).hits] == ["night"]
    store.add("night", [Visit(url=original.url, fetched_at=4e9, result="gone")])
    store.settle("night")
    assert titles(search, "hoots", night) == []


def test_the_command_prints_records_for_a_file_of_queries(filled, tmp_path, capsys):
    (tmp_path / "q.tsv").write_text("q1\tcontract\nq2\tbirds\n")
    options = ["--data", str(filled.data), "--json", "--limit", "1"]
    assert main(["search", "--queries", str(tmp_path / "q.tsv"), *options]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["query_id"], first["snippet"]) == ("q1", "A contract binds two parties.")
    assert (second["query_id"], second["cluster"], second["rank"]) == ("q2", "Nature/Birds", 1)
    assert "text" not in first and first["score"] > 0


def test_the_command_groups_and_explains(filled, capsys):
    assert main(["search", "birds", "--group", "--explain", "--data", str(filled.data)]) == 0
    out = capsys.readouterr().out
    assert out.startswith("== Nature/Birds (3)\n\n 1. Bird\n") and out.count("== ") == 3
    assert "the query is filed under Nature/Birds" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a query"),
        (["a", "--crawl", "fish"], "no crawl named 'fish'"),
        (["a", "--after", "soon"], "is not a time"),
        (["a", "--engine", "mwmbl"], "only with --live"),
    ],
)
def test_bad_usage(filled, capsys, arguments, message):
    assert main(["search", *arguments, "--data", str(filled.data)]) == 2
    assert message in capsys.readouterr().err


def test_live_fetches_only_what_the_store_lacks(store, shell):
    add(store, {"Old": (OTHER, "en", f"An old note on {web.QUERY}.")})
    with web.serve() as site:

        def live(count):
            site.requests.clear()
            options = ["--engine", f"searxng={site.url}", "--delay", "0", "--seed-count", count]
            done = shell.t2s(
                "search", web.QUERY, "--live", "--json", *options, "--data", store.data
            )
            pages = {path for path in site.requests if not path.startswith(("/search", "/robots"))}
            return pages, done.rows

        (earlier, _), (later, hits) = live("2"), live("5")
    assert (len(earlier), len(later), earlier & later) == (2, 3, set())
    assert store.count("nature") == 6
    assert {hit["found_via"] for hit in hits} == {"", "searxng"}


def test_a_table_of_contents_does_not_start_the_sections(store):
    contents = f"{FILLER}</p><ul><li>Nests</li><li>Diet</li></ul><p>Owls hoot. {FILLER}</p>"
    body = f'<h2 id="nest">Nests</h2><p>Twigs. {FILLER}</p><h2 id="diet">Diet</h2><p>Voles.'
    add(store, {"Owl": (BIRDS, "en", contents + body)})
    found = [Searcher(store).search(word).hits[0].passage for word in ("hoot", "twigs", "voles")]
    assert [(each.headings, each.anchor) for each in found] == [
        ((), ""),
        (("Nests",), "nest"),
        (("Diet",), "diet"),
    ]


def test_a_catalog_that_is_read_in_parts_is_the_same(filled, monkeypatch):
    (whole := catalog.Catalog(filled)).refresh()
    monkeypatch.setattr(catalog, "_ROWS_AT_ONCE", 3)
    (parts := catalog.Catalog(filled)).refresh()
    assert parts["listed"].sum() == len(PAGES)
    assert all((parts[name] == whole[name]).all() for name in catalog._COLUMNS)


def test_numbered_notes_give_way_to_the_page_on_the_subject(store):
    fix = "To reset a password sent mail to the wrong owner{}"
    notes = {f"1.{n} release {n}.0": (OTHER, "en", fix.format("!" * n)) for n in range(10)}
    guide = "To reset a password, ask for a link by mail. It stays valid."
    add(store, notes | {"Accounts": (OTHER, "en", guide)})
    search = Searcher(store).search
    first, second = search("how do I reset a password", limit=2, explain=True).hits
    assert first.page.title == "Accounts"
    assert second.score - second.explanation.parts["series"] > first.score
    for text in ("password reset", "how do I reset a password in 7"):
        assert not any("series" in hit.explanation.parts for hit in search(text, explain=True).hits)


def test_a_questions_common_verb_counts_less_than_its_subject(shell):
    assert " 1. Home batteries" in shell.t2s("demo", "--out", "demo").out


def test_every_page_is_listed_when_they_are_read_in_parts(search, monkeypatch):
    whole = titles(search, "-bird")
    monkeypatch.setattr(matching, "_AT_ONCE", 3)
    assert titles(search, "-bird") == whole != []


def test_sections_with_one_name_are_no_series(store):
    add(store, {f"{n}.1. Examples": (OTHER, "en", "Owls hoot" + "!" * n) for n in range(12)})
    (columns := catalog.Catalog(store)).refresh()
    assert not columns.in_series.any()
