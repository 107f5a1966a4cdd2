import json

import pytest

from t2s_project.errors import InputError
from t2s_project.knowledge.readers.lines import read_queries, read_seeds

SEEDS = ["https://a.example/x#top", "https://b.example/Paris,_Texas", "https://c.example"]
A, B, C = SEEDS
MARKS = f'<DT><A HREF="place:sort=8">x</A><DT><A HREF="{B}" ICON_URI="{A}.ico"><DT><a href={C}>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.txt", f"# birds\n\n{A}  # note\n {B}\nc.example\n{A}\n"),
        ("s.txt", f"My seeds\n- {A} the first\n2. <{B}>\n* [C]({C})\n"),
        ("s.txt", f"{A} {B}\r\n{C}".encode("utf-16")),
        ("s.txt", f"{A}\tBirds\n{B}\tParis\n{C}\n"),
        ("s.csv", f'Report\nSource,URL\nhttps://x.example,{A}\ny.example,"{B}"\nz,c.example\nw,\n'),
        ("s.csv", f"1;{A};x\n2;{B};y\n3;{C};z\n"),
        ("s.csv", f"url\n{A}\n{B}\n{C}\n"),
        ("s.html", f'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="{A}">a</A>{MARKS}'),
        ("s.opml", f'<opml><outline htmlUrl="{A}" xmlUrl="{B}"/><outline url="{C}"/></opml>'),
        ("s.xml", "<urlset>" + "".join(f"<url><loc> <![CDATA[{u}]]></loc></url>" for u in SEEDS)),
        ("s.json", json.dumps(SEEDS)),
        ("s.json", json.dumps({"name": "x", "tags": ["y"], "startUrls": SEEDS})),
        ("Bookmarks", json.dumps({"roots": {"bar": {"children": [{"url": u} for u in SEEDS]}}})),
        (
            "s.jsonl",
            "\n".join(json.dumps({"URL": u, "links": ["http://x.example"]}) for u in SEEDS),
        ),
        ("s.md", f'["A"]({A})\n[B]({B})\n<{C}>'),
        ("s.txt", f'url,title\n{A},Birds\n"{B}",Paris\n{C},C\n'),
    ],
)
def test_seed_files(write, name, content):
    assert read_seeds(write(name, content)) == SEEDS


@pytest.mark.parametrize(
    ("line", "url"),
    [
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("127.0.0.1", "http://127.0.0.1"),
        ("münchen.example/ä", "https://münchen.example/ä"),
        ("https://a.example/@1,2,3z", "https://a.example/@1,2,3z"),
        ("https://a.example/my paper.pdf", "https://a.example/my%20paper.pdf"),
    ],
)
def test_one_seed(write, line, url):
    assert read_seeds(write("s.txt", line)) == [url]


QUERIES = [("1", "lift, drag"), ("2", '"boundary layer" theory')]


@pytest.mark.parametrize(
    "content",
    [
        '1\tlift, drag\n\n# note\n2\t"boundary layer" theory\n',
        'query_id\tquery\n1\tlift, drag\n2\t"boundary layer" theory\n',
        '1\tlift, drag\t\r\n2\t"""boundary layer"" theory"\t\r\n',
        'text,id\n"lift, drag",1\n"""boundary layer"" theory",2\n',
        '1;lift, drag\n2;"""boundary layer"" theory"\n',
        '1 lift, drag\n2    "boundary layer" theory\n',
        'lift, drag\n"boundary layer" theory\n',
    ],
)
def test_query_files(write, content):
    assert read_queries(write("q.tsv", content)) == QUERIES


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_seeds, f"{A}\nnot a link\n", "f.txt:2: 'not a link' is not an http"),
        (read_seeds, f"{A}\nhtp://a\n{B}\nx y\n", "f.txt:2: 'htp://a' .*\n.*f.txt:4: 'x y'"),
        (read_seeds, A + "\nbad" * 52, "52 lines are bad. The others are 52, 53$"),
        (read_seeds, f'[\n"{A}"\n"{B}"]', "f.txt:3: malformed JSON"),
        (read_seeds, "ftp://a.example/\n", "f.txt:1: "),
        (read_seeds, "# none\n", "holds no URLs"),
        (read_queries, "1\ta\n2 b\n", "f.txt:2: expected an id, a tab"),
        (read_queries, "1 a\n2\tb\n", "f.txt:1: expected an id, a tab"),
        (read_queries, "1\ta\n1\tb\n", "f.txt:2: the id 1 is used twice"),
        (read_queries, "", "holds no queries"),
    ],
)
def test_errors(write, reader, content, message):
    with pytest.raises(InputError, match=message):
        reader(write("f.txt", content))
