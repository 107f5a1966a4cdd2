import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge, shipped_classes
from t2s_project.knowledge.model import TaxonomyClass
from t2s_project.knowledge.readers.compile import compile_taxonomy
from t2s_project.knowledge.readers.ontology import OntologyReader
from t2s_project.knowledge.readers.source import SourceFile
from t2s_project.text.terms import Label

TREE = {
    ("Science",),
    ("Science", "Biology"),
    ("Science", "Biology", "Birds"),
    ("Science", "Química"),
    ("Health",),
    ("Health", "HIV/AIDS"),
}
_OUTLINE = [
    *[("A1", 1, "Science"), ("A1-1", 2, "Biology"), ("A1-1-1", 3, "Birds")],
    *[("A1-10", 2, "Química"), ("A10", 1, "Health"), ("A10-1", 2, "HIV/AIDS")],
]
FORMS = {
    "levels.csv": "Code,Tier,Name\n" + "".join(f"{c},Tier {t},{n}\n" for c, t, n in _OUTLINE),
    "sorted.csv": "Name;Level;Code\n" + "".join(sorted(f"{n};{t};{c}\n" for c, t, n in _OUTLINE)),
    "ordered.csv": "Depth,Category\n" + "".join(f"{t - 1},{n}\n" for _, t, n in _OUTLINE),
    "german.csv": "Code,Ebene,Deutsch,x\n" + "".join(f"{c},{t},{n},y\n" for c, t, n in _OUTLINE),
    "ranks.csv": "Type,Name\n" + "".join(f"{'sub' * (t - 1)}class,{n}\n" for _, t, n in _OUTLINE),
    "codes.csv": "Code,Name\n" + "".join(f"{c},{n}\n" for c, _, n in _OUTLINE),
    "headless.csv": "".join(f"{c},Tier {t},{n}\n" for c, t, n in _OUTLINE),
    "slashes.txt": "# note\nScience/Biology/Birds\n/Science/Química/\n\nHealth/HIV\\/AIDS\n",
    "arrows.txt": "Science > Biology > Birds\nScience>Química\nHealth > HIV/AIDS  # note\n",
    "ids.txt": "1 - Science > Biology > Birds\n22 - Science > Química\n3 - Health > HIV/AIDS\n",
    "spaces.txt": "Science\n  Biology\n    Birds\n  Química\nHealth\n    HIV/AIDS\n",
    "tabs.txt": "Science\n\tBiology\n\t\tBirds\n\tQuímica\nHealth\n\tHIV/AIDS\n",
    "bullets.md": "- Science\n  * Biology\n    + Birds\n  * Química\n- Health\n  * HIV/AIDS\n",
    "headings.md": "# Science\n## Biology\n- Birds\n## Química\n# Health\n## HIV/AIDS\n",
    "numbers.txt": "1 Science\n1.1 Biology\n1.1.1 Birds\n1.2 Química\n2 Health\n2.1 HIV/AIDS\n",
    "drawn.txt": "Science\n├── Biology\n│   └── Birds\n└── Química\nHealth\n└── HIV/AIDS\n",
    "tiers.csv": "Our subjects\n\nTier 2;Tier 1;Tier 3;Notes\nBiology;Science;Birds;x\n"
    "Química;Science;;\n;;;\nHIV/AIDS;Health;n/a;\n",
    "named.csv": "Category,Subcategory,Sub-subcategory\nScience,Biology,Birds\n,Química,\n"
    "Health,HIV/AIDS,\n",
    "bare.csv": "Science,Biology,Birds\nScience,Química\nHealth,HIV/AIDS\n",
    "stairs.tsv": "Science\n\tBiology\n\t\tBirds\n\tQuímica\nHealth\n\tHIV/AIDS\n",
    "parents.csv": "name,parent_id,id\nBirds,2.0,3\nScience,,1\nBiology,1.0,2\nQuímica,1E+00,4\n"
    "Health,NULL,5\nHIV/AIDS,5,6\n",
    "headless.tsv": "a\t\tScience\nb\ta\tBiology\nc\tb\tBirds\nd\ta\tQuímica\ne\t\tHealth\n"
    "f\te\tHIV/AIDS\n",
    "pairs.txt": "parent,child\nScience,Biology\nBiology,Birds\nScience,Química\nHealth,HIV/AIDS\n",
    "column.csv": "id,path\n1,Science>Biology>Birds\n2,Science>Química\n3,Health>HIV/AIDS\n",
    "single.csv": 'path\n"Science > Biology > Birds"\nScience > Química\nHealth > HIV/AIDS\n',
    "fenced.txt": "```\nScience > Biology > Birds\nScience > Química\nHealth > HIV/AIDS\n```\n",
    "skos.ttl": """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
        :c1 s:prefLabel "Science"@en, "Ciencia"@es ; s:narrower :c2, :c4 .
        :c2 s:prefLabel "Biology" . :c3 s:prefLabel "Birds" ; s:broader :c2 .
        :c4 s:prefLabel "Química"@es . :c5 a s:Concept ; s:prefLabel "Health" .
        :c6 s:prefLabel "HIV/AIDS" ; s:broader :c5 .""",
}


def read(name, content, warn=pytest.fail):
    content = content.encode() if isinstance(content, str) else content
    return compile_taxonomy(SourceFile(name, content), OntologyReader(None, warn)).classes


def paths(*args, **kwargs):
    return {entry.path for entry in read(*args, **kwargs)}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_tree(name):
    assert paths(name, FORMS[name]) == TREE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["arrows.txt", "parents.csv"])
def test_windows_files(name, encoding):
    assert paths(name, FORMS[name].replace("\n", "\r\n").encode(encoding)) == TREE


def test_fields_and_repeated_lines_add_up():
    text = "A/B | terms: x y, ave@es | senses: bird.n.01 | domain: urn:x:B\nA/B | terms: z\n"
    terms = (Label("x y"), Label("ave", "es"), Label("z"))
    assert read("t.txt", text) == (
        TaxonomyClass(("A",)),
        TaxonomyClass(("A", "B"), terms, ("bird.n.01",), "urn:x:B"),
    )


def test_a_table_may_have_a_column_of_terms():
    classes = read("t.csv", 'Level 1,Level 2,Keywords\nA,B,"x; y, z"\n')
    assert classes[1].terms == (Label("x"), Label("y"), Label("z"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("People/Age > 65\nPeople/Children\n", ("People", "Age > 65")),
        ("1900 - 1950\n1950 - 2000\n", ("1900 - 1950",)),
        ("Code/C#\nCode/C++\n", ("Code", "C#")),
        ("Наука/生物学/طيور\n", ("Наука", "生物学", "طيور")),
        ("Food, Drink\nArts, Crafts\n", ("Food, Drink",)),
    ],
)
def test_marks_inside_names(text, expected):
    assert expected in paths("t.txt", text)


def test_spellings_of_one_name_are_joined_with_a_warning():
    warnings = []
    found = paths("t.txt", "SCIENCE/A\nScience/B\nScience/C\n", warnings.append)
    assert {path[0] for path in found} == {"Science"}
    assert warnings == ["t.txt: took 'SCIENCE' and 'Science' for one class"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Reino,Filo\nAnimal,Chordata\nAnimal,Mollusca\n", "no header was recognised"),
        ("Level,Name\n1,Art\n1,Sport\n2,Golf\n2,Opera\n", "sorted by level"),
        ("Level,Name\n1,Art\n3,Opera\n2,Music\n", "t.csv:3: no row of the level before"),
        ("Level,Name\n1,Art\n,Opera\n", "t.csv:3: its level is empty"),
        ("Name,Level\nArt,Easy\nOpera,Hard\n", "'Easy' is no level"),
        ("Id,Level,Name\n1,1,Art\n12,2,Opera\n2,1,Sport\n13,2,Golf\n", "different parents"),
        (
            "Code,Tier,Name\nA,1,Art\nB,1,Sport\nA-1,2,Opera\nC-1,2,Cats\nD,1,Food\n",
            "different parents",
        ),
        ("Rank,Name\n1,Owl\n2,Tit\n3,Jay\n4,Wren\n", "no two rows have the same level"),
        ("Level,Name\n", "holds no classes"),
        ("Code,Name,Under\nA,Art,\nB,Opera,A\n", "column 3 seems to hold the hierarchy"),
    ],
)
def test_an_ambiguous_table_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read("t.csv", text)


def test_open_directory_dump():
    dump = """<RDF xmlns:r="http://www.w3.org/TR/RDF/" xmlns="http://dmoz.org/rdf/">
        <Topic r:id=""><narrow r:resource="Top"/></Topic>
        <Topic r:id="Top/Arts"><narrow1 r:resource="Top/Arts/Art_History"/>
        <related r:resource="Top/Business"/><symbolic r:resource="X:Top/Games"/></Topic></RDF>"""
    assert paths("structure.rdf.u8", dump) == {("Arts",), ("Arts", "Art History")}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "A/B\nA//C\n", "t.txt:2: a class has an empty name"),
        ("t.txt", "A\nB | synonyms\n", "t.txt:2: expected terms:"),
        ("t.txt", "A | senses: bird\n", "t.txt:1: 'bird' is not a WordNet sense"),
        ("t.txt", "A\n    B\n  C\n", "t.txt:3: the indentation matches no level"),
        ("t.txt", "/".join("x" * 101), "t.txt:1: deeper than the limit of 100"),
        ("t.txt", "x" * 501, "t.txt:1: a name is longer"),
        ("t.txt", "# nothing\n", "t.txt: holds no classes"),
        ("t.txt", b"\x89PNG\r\n\x00\x00\x81\x8d", "t.txt: not a text file"),
        ("t.csv", "id,parent,name\n1,,A\n2,9,B\n", "t.csv:3: no row has the parent's id, 9"),
        ("t.csv", "id,parent,name\n1,2,A\n2,1,B\n", "t.csv:2: A is its own ancestor"),
        ("t.csv", "id,parent,name\n1,,A\n1,,B\n", "t.csv:3: the id 1 is already used on line 2"),
        ("t.csv", "id,parent,name\n1,,Food, Drink\n", "t.csv:2: more cells than the header"),
        ("t.csv", 'L1,L2\nA,"B\nA,C\n', "t.csv:2: a quote opens here"),
        ("t.csv", "L1,L2,L3\nA,,C\n", "t.csv:2: level 2 is empty"),
    ],
)
def test_errors_give_file_and_line(name, content, message):
    with pytest.raises(InputError) as raised:
        read(name, content)
    assert str(raised.value).startswith(message)


def test_a_gzipped_taxonomy_alone_keeps_the_shipped_ontologies(write):
    knowledge = load_knowledge(write("t.csv.gz", gzip.compress(FORMS["parents.csv"].encode())))
    shipped = load_knowledge()
    assert {entry.path for entry in knowledge.classes} == TREE
    assert knowledge.concepts == shipped.concepts != ()
    assert shipped.classes == shipped_classes()


def test_a_skos_taxonomy_brings_its_concepts(write):
    knowledge = load_knowledge(write("t.ttl", FORMS["skos.ttl"]))
    iris = {concept.iri for concept in knowledge.concepts}
    assert iris - {c.iri for c in load_knowledge().concepts} == {c.iri for c in knowledge.classes}


def test_files_that_cannot_be_read(write, tmp_path, monkeypatch):
    monkeypatch.setattr("t2s_project.knowledge.readers.source.MAX_BYTES", 2**20)
    cases = {
        tmp_path / "absent.txt": "No such file",
        write("book.xlsx", b"PK\x03\x04"): "save it as CSV",
        write("cut.gz", gzip.compress(b"A/B\n" * 99)[:-9]): "damaged gzip",
        write("bomb.gz", gzip.compress(b"a" * 2**21)): "larger than the limit of 1 MB",
    }
    for path, message in cases.items():
        with pytest.raises(InputError, match=message):
            load_knowledge(path)


NAMES = st.text('abéñжы鳥/>|,;"& ', max_size=6).map(lambda text: f"z{' '.join(text.split())}")
TREES = st.lists(st.lists(NAMES, min_size=1, max_size=4).map(tuple), min_size=1, max_size=8)


@given(TREES, st.sampled_from(["paths", "outline", *",;\t"]))
def test_any_tree_survives_being_written(leaves, form):
    tree = {leaf[:depth] for leaf in leaves for depth in range(1, len(leaf) + 1)}
    escapes = str.maketrans({mark: "\\" + mark for mark in "/>|"})
    out = io.StringIO()
    if form == "paths":
        out.writelines("/".join(n.translate(escapes) for n in path) + "\n" for path in leaves)
    elif form == "outline":
        out.writelines("  " * len(p) + p[-1].translate(escapes) + "\n" for p in sorted(tree))
    else:
        csv.writer(out, delimiter=form).writerows([["L1", "L2", "L3", "L4"], *leaves])
    assert paths("t.txt", out.getvalue(), lambda _: None) == tree


@given(st.text('ab/>|,;"\t\n #-1.\\'), st.sampled_from(["t.txt", "t.csv", "t.tsv", "t.md"]))
def test_any_text_gives_a_tree_or_a_message(text, name):
    try:
        found = paths(name, text, lambda _: None)
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert all(all(path) and (len(path) == 1 or path[:-1] in found) for path in found)
