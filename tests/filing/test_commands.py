import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from t2s_project.cli.main import main
from t2s_project.clusters.corrections import find_cluster
from t2s_project.clusters.tree import draw_tree
from t2s_project.errors import InputError
from t2s_project.text.embeddings import load_encoder

HERON = "<title>Heron</title><p>The heron is a wading bird that nests in reeds."
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def t2s(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tree.txt").write_text("Nature/Birds\nChess\n")
    pages = tmp_path / "pages"
    (pages / "games").mkdir(parents=True)
    (pages / "heron.html").write_text(HERON)
    (pages / "games" / "opening.md").write_text("# Gambits\n\nIn chess a gambit gives up a pawn.")
    (pages / "photo.jpg").write_bytes(b"\xff\xd8\xff")
    return pages


def classified(t2s, folder, *arguments):
    status, out, _ = t2s("classify", *arguments, "--taxonomy", folder.parent / "tree.txt", "--json")
    assert status == 0
    return [json.loads(line) for line in out.splitlines()]


def test_classify_prints_page_records(t2s, folder):
    heron, opening = classified(t2s, folder, folder, "--explain")
    assert (heron["cluster"], opening["cluster"]) == ("Nature/Birds", "Chess")
    assert (heron["url"], heron["title"]) == ((folder / "heron.html").as_uri(), "Heron")
    assert heron["on_topic"]
    assert set(heron["scores"]) == {"topical", "semantic", "taxonomic", "t2s"}
    assert "heron" in [term["name"] for term in heron["explanation"]["levels"][1]["terms"]]


def test_classify_explains_in_words(t2s, folder):
    tree = folder.parent / "tree.txt"
    _, out, _ = t2s("classify", folder / "heron.html", "--taxonomy", tree, "--explain")
    assert out.startswith("Nature/Birds\t")
    assert "  Birds: topical 0." in out


def test_classify_reads_a_warc(t2s, folder):
    with (folder / "site.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        payload = BytesIO(HERON.encode())
        writer.write_record(
            writer.create_warc_record(
                "http://site.test/", "response", payload, len(HERON), http_headers=headers
            )
        )
    (record,) = classified(t2s, folder, folder / "site.warc.gz")
    assert (record["url"], record["cluster"]) == ("http://site.test/", "Nature/Birds")


def test_classify_fetches_urls_and_reports_those_that_fail(folder, shell):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{name}" for name in ("heron.html", "no")]
        done = shell.t2s("classify", *urls, "--delay", "0", status=1)
        server.shutdown()
    assert done.out.startswith("Science/Biology/Zoology/Birds\t")
    assert f"skipped {urls[1]}: HTTP 404" in done.err


def test_classify_names_what_it_cannot_read(t2s, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty.warc").touch()
    for source, status, words in [
        (folder / "absent.html", 2, "is not a file"),
        (tmp_path / "empty", 2, "holds no HTML"),
        (tmp_path / "empty.warc", 2, "holds no page"),
    ]:
        found, out, err = t2s("classify", source)
        assert (found, out, words in err) == (status, "", True)


@pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs onnxruntime")
def test_a_model_files_a_page_that_has_none_of_a_classs_terms(t2s, folder):
    try:
        load_encoder(MODEL)
    except InputError as error:
        pytest.skip(str(error))
    (page := folder / "talk.txt").write_text("Magnus Carlsen moves to d4.")
    assert classified(t2s, folder, page)[0]["cluster"] == "Unsorted"
    assert classified(t2s, folder, page, "--model", MODEL)[0]["cluster"] == "Chess"


def test_correct_recluster_and_forget(t2s, crawl, names, tmp_path):
    url = "http://site.test/heron"
    stored = crawl(names("Nature/Birds", "Chess")).add({url: "The heron is a wading bird."})
    data = ("--data", stored.data)
    assert t2s("recluster", *data)[:2] == (0, "Nature/Birds (1)\n")
    _, _, said = t2s("correct", f"{url}#top", "--cluster", "nature/Waders", "--off-topic", *data)
    assert "the new cluster Nature/Waders" in said
    assert t2s("recluster", "--all", *data)[1] == "Nature/Waders (1)\n"
    assert (stored.page(url).on_topic, stored.page(url).placement.grown) == (False, 1)
    assert t2s("correct", url, "--forget", *data)[0] == 0
    (tmp_path / "other.txt").write_text("Animals\nMusic\n")
    _, out, _ = t2s("recluster", "--taxonomy", tmp_path / "other.txt", "--json", *data)
    assert json.loads(out) == {"cluster": "Animals", "cluster_path": ["Animals"], "pages": 1}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["http://site.test/a"], "Give --cluster"),
        (["http://site.test/b", "--on-topic"], "has no page"),
        (["http://site.test/a", "--forget"], "has no correction"),
        (["http://site.test/a", "--cluster", "/"], "as a path"),
        (["http://site.test/a", "--cluster", "rooks"], "Birds/Rooks; Chess/Rooks"),
    ],
)
def test_correct_refuses(t2s, crawl, names, arguments, words):
    stored = crawl(names("Birds/Rooks", "Chess/Rooks")).add({"http://site.test/a": "Rooks."})
    status, _, err = t2s("correct", *arguments, "--data", stored.data)
    assert (status, words in err) == (2, True)


@given(st.lists(st.text("ab/ É", min_size=1).filter(str.isalpha), min_size=1, max_size=5))
def test_a_known_cluster_is_found_by_its_printed_name(path):
    known = [tuple(path[:depth]) for depth in range(1, len(path) + 1)]
    assert find_cluster("/".join(path).upper(), known) == tuple(path)


def test_the_tree_keeps_the_largest_branches_and_counts_the_rest():
    counts = {("A", name): size for size, name in enumerate("wxyz", 1)} | {("Unsorted",): 50}
    assert draw_tree(counts, limit=4).splitlines() == [
        "A (10)",
        "├── z (4)",
        "├── y (3)",
        "└── … 2 more (3)",
        "Unsorted (50)",
    ]
    lines = draw_tree(counts | {("A",): 5}, limit=4).splitlines()
    assert lines[3:5] == ["├── … 2 more (3)", "└── A in general (5)"]
