import shutil
import subprocess

import pytest
from lxml import etree

from t2s_project.sitemap.formats import (
    dot_lines,
    html_lines,
    labels,
    tree_lines,
    write_xml,
    xml_parts,
)
from t2s_project.sitemap.model import Node

ODD = '</a><script>x()</script> "q" &amp; \\N \\'
ROOT = "http://s.test/docs/"
NODES = [
    Node(ROOT, "Home", None, 0, "root"),
    Node(f"{ROOT}a", "A\n\x1b[2J", ROOT, 1, "menu"),
    Node(f"{ROOT}b?x=1&y='", ODD, f"{ROOT}a", 2, "listing"),
    Node(f"{ROOT}c", "", ROOT, 1, "link", indexable=False),
]


def locations(text):
    return [loc.text for loc in etree.fromstring(text.encode()).iter("{*}loc")]


def test_tree():
    assert list(tree_lines(NODES)) == [
        f"Home  {ROOT}",
        f"├── A \ufffd[2J  {ROOT}a",
        f"│   └── {ODD}  {NODES[2].url}",
        f"└── {ROOT}c",
    ]


def test_html_nests_pages_and_keeps_their_text_as_text():
    root = etree.HTML("\n".join(html_lines(NODES)))
    assert [(a.get("href"), len(a.xpath("ancestor::li")) - 1) for a in root.iter("a")] == [
        (node.url, node.depth) for node in NODES
    ]
    assert root.findall(".//a")[2].text == ODD
    assert len(root.findall(".//script")) == 1


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_titles_as_they_are():
    source = "\n".join(dot_lines(NODES)).encode()
    drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True).stdout
    svg = etree.fromstring(drawn)
    assert ODD in [text.text for text in svg.iter("{*}text")]
    assert len(svg.xpath("//*[@class='edge']")) == 3


def test_xml_leaves_out_what_is_not_to_be_indexed():
    (part,) = xml_parts(NODES)
    assert locations(part) == [node.url for node in NODES[:3]]


def test_xml_is_split_at_50000_urls_under_an_index(tmp_path):
    nodes = [Node(f"{ROOT}{n}", "", ROOT, 1, "") for n in range(50_001)]
    *parts, index = write_xml(xml_parts(nodes), tmp_path / "my map.xml", ROOT)
    assert [len(locations(part.read_text())) for part in parts] == [50_000, 1]
    assert locations(index.read_text()) == [f"{ROOT}my%20map-{n}.xml" for n in (1, 2)]


def test_xml_is_split_by_size():
    size = len(xml_parts(NODES)[0].encode())
    assert len(xml_parts(NODES, max_bytes=size)) == 1
    assert [len(locations(part)) for part in xml_parts(NODES, max_bytes=size - 1)] == [2, 1]


def test_labels_drop_the_name_of_the_site():
    titles = ["Acme", "Saws - Tools | Acme", "Jobs | Acme", "News | Acme"]
    nodes = [node._replace(title=title) for node, title in zip(NODES, titles, strict=True)]
    assert list(labels(nodes).values()) == ["Acme", "Saws - Tools", "Jobs", "News"]
