"""--text markdown, --chunks, --min-relevance and --cluster."""

import json
import re

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.api import open_store
from t2s_project.cli.main import main
from t2s_project.page.parse import parse_page
from t2s_project.page.passages import passages
from t2s_project.page.units import TextUnit
from t2s_project.store.records import pack_body, pack_text

CODE = "\n".join(f"    count({n})" for n in range(6))
BODY = f"""<main><h1>Owls</h1><p>{"They hunt at night. " * 8}</p>
<section id=food><h2>Food<a href=#food>¶</a></h2><h3><a name=mice></a>Mice</h3><p>Many.</p>
<pre>{CODE}</pre><h3>Voles</h3><table><tr><td>a<td>b<tr><td>c<td>d</table></section></main>"""
URL = "https://example.org/owl"


@pytest.fixture
def export(store, record, out):
    owl = record("owl", relevance=0.9)
    owl.body = pack_body(BODY.encode())
    owl.text = pack_text(parse_page(URL, BODY.encode(), {}).text)
    store.add("birds", [owl, record("tit", ("Science", "Birds", "Small")), record("oak", ("A/B",))])

    def run(*options, status=0):
        assert main(["export", "--data", str(store.data), "--out", str(out), *options]) == status
        lines = (line for f in sorted(out.rglob("*.jsonl")) for line in f.read_text().splitlines())
        return [json.loads(line) for line in lines]

    return run


@pytest.mark.parametrize("text", ["plain", "markdown"])
def test_chunks_follow_the_headings_and_keep_code_and_tables_whole(export, store, text):
    chunks = export("--chunks", "100", "--text", text, "--min-relevance", "0.8")
    sections = [(tuple(c["headings"]), c["section_url"].removeprefix(URL)) for c in chunks]
    assert list(dict.fromkeys(sections)) == [
        (("Owls",), ""),
        (("Owls", "Food", "Mice"), "#mice"),
        (("Owls", "Food", "Voles"), "#food"),
    ]
    assert all(len(chunk["text"]) <= 100 and chunk["title"] == "owl" for chunk in chunks)
    assert any(CODE in chunk["text"] for chunk in chunks)
    assert "a | b" in chunks[-1]["text"] and "c | d" in chunks[-1]["text"]
    assert len({chunk["id"] for chunk in chunks}) == len(chunks)
    with open_store(store.data) as corpus:
        assert list(corpus.pages(text=text, chunks=100, min_relevance=0.8)) == chunks


def test_an_id_outlasts_an_edit_elsewhere_and_an_edited_text_is_what_is_cut(export, store, record):
    before = export("--chunks", "100", "--min-relevance", "0.8")
    edited = record("owl", relevance=0.9, fetched_at=2000.0)
    edited.body = pack_body(BODY.encode())
    edited.text = pack_text(parse_page(URL, BODY.encode(), {}).text.replace("They hunt", "X"))
    store.add("birds", [edited])
    after = export("--chunks", "100", "--min-relevance", "0.8")
    assert after[-1]["id"] == before[-1]["id"] and "They hunt" not in str(after)


@given(
    st.lists(st.tuples(st.text("ab .\n", min_size=1, max_size=90), st.integers(0, 3)), max_size=8),
    st.integers(20, 60),
)
def test_passages_fit_and_lose_no_letter(parts, size):
    pieces = [TextUnit(text.upper() if level else text, level, text) for text, level in parts]
    found = list(passages(pieces, size, "\n"))
    assert all(0 < len(passage.text) <= size for passage in found)
    before, after = ("".join(each.text for each in form) for form in (pieces, found))
    assert re.findall("[ab]", after) == re.findall("[ab]", before)  # headings are in capitals


def test_parts_of_a_long_code_block_or_table_stay_valid_markdown():
    table = "| a | b |\n| --- | --- |\n" + "\n".join(["| 1 | 2 |"] * 9)
    pieces = [TextUnit(f"```py\n{CODE}\n```"), TextUnit(table, header=2)]
    texts = [passage.text for passage in passages(pieces, 55, "\n\n")]
    assert texts[0] == "```py\n    count(0)\n    count(1)\n    count(2)\n```"
    assert all(text.startswith(("```py\n", "| a | b |\n| --- | --- |\n| 1")) for text in texts)


def test_code_in_a_long_list_item_stays_whole():
    item = f"- {'word ' * 12}\n\n  ```\n  a = 1\n    b = 2\n  ```\n- more"
    assert "```\na = 1\n  b = 2\n```" in str([*passages([TextUnit(item)], 70, "\n\n")][1].text)


def test_markdown_goes_into_any_format(export, out):
    for format in ("csv", "parquet", "atom"):
        export("--format", format, "--text", "markdown")
    assert "### Mice" in pandas.read_csv(out / "Science/Birds.csv").text[0]
    assert "### Mice" in pandas.read_parquet(out / "Science/Birds.parquet").text[0]
    assert "### Mice" in (out / "Science/Birds.atom").read_text()
    export("--format", "parquet", "--chunks", "100")
    assert list(pandas.read_parquet(out / "Science/Birds.parquet").headings[0]) == ["Owls"]


@pytest.mark.parametrize(
    ("cluster", "titles"), [("science / birds/", {"owl", "tit"}), ("A/B", {"oak"})]
)
def test_one_cluster(export, cluster, titles):
    assert {record["title"] for record in export("--cluster", cluster)} == titles


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cluster", "Birds"], "Did you mean Science/Birds?"),
        (["--min-relevance", "80"], "from 0 to 1"),
        (["--link-targets"], "needs --text markdown and --chunks"),
        (["--page-language", "en,all"], "or as all alone"),
        (["--chunks", "0"], "at least 20"),
        (["--chunks", "99", "--format", "warc"], "needs jsonl, csv or parquet"),
    ],
)
def test_bad_options(export, capsys, options, cause):
    assert export(*options, status=2) == []
    assert cause in capsys.readouterr().err


def test_passages_keep_link_targets_only_if_asked(store, record, export):
    store.add("birds", [record("jay", text='Jays hide <a href="/acorns">acorns</a> all autumn.')])
    for options, has_target in (
        ([], True),
        (["--chunks", "200"], False),
        (["--chunks", "200", "--link-targets"], True),
    ):
        [jay] = (
            row["text"] for row in export("--text", "markdown", *options) if "jay" in row["url"]
        )
        assert "acorns" in jay and ("](https://example.org/acorns)" in jay) == has_target
