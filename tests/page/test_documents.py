"""What is, and is not, the text of a PDF or a Word file."""

import zipfile
from io import BytesIO

import pytest

from t2s_project.page.media import DOCX
from tests.page.test_formats import docx, parse

NAMES = "barn tawny snowy eagle scops little pygmy hawk".split()
SPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf_text(*pages):
    """Each page is a list of (x, y, text), in the order of drawing."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        stream = "".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in page)
        place = f"/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page{place}{font}>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return parse(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode(), "").text


def column(name, x=50, top=720):
    return [(x, top - 14 * n, f"a {name} owl, in line {c}") for n, c in enumerate("abcde")]


def words(*pages):
    return " ".join(text for page in pages for *_, text in page).split()


@pytest.mark.parametrize(
    "margins",
    [
        lambda n: [(50, 770, "The Owl Trust"), (280, 30, f"Page {n + 1} of 8")],
        lambda n: [(50, 30, "Draft"), (50, 44, "The Owl Trust, 2020"), (500, 30, f"- {n + 41} -")],
        lambda n: [(50, 770, f"On the {NAMES[n]} owl"), (500, 770, n + 7)],
        lambda n: [(50, 770, f"{n + 1} A. Rook" if n % 2 else f"Owls of the north {n + 1}")],
        lambda n: [(300, 30, "i ii iii 1 2 3 4 5".split()[n])],
    ],
    ids=["page of", "two lines", "chapters", "left and right", "roman"],
)
def test_running_heads_and_page_numbers_are_no_text(margins):
    bodies = list(map(column, NAMES))
    text = pdf_text(*(margins(n) + body for n, body in enumerate(bodies)))
    assert text == " ".join(words(*bodies))  # and the paragraph runs on over the pages


@pytest.mark.parametrize(
    "top",
    [
        lambda n: [(50, 734, "Species"), (300, 734, "Grams")],
        lambda n: [(50, 770, f"{n + 1}. How do you tell a {NAMES[n]} owl?")],
        lambda n: [(50, 770, 300 + 7 * n), (300, 770, 20 * n)],
    ],
    ids=["a table's header", "numbered questions", "figures"],
)
def test_a_pages_first_line_is_text(top):
    pages = [[(x, y, str(t)) for x, y, t in top(n)] + column(name) for n, name in enumerate(NAMES)]
    assert pdf_text(*pages).split() == words(*pages)


@pytest.mark.parametrize("order", ["10", "210", "021", "120", "201"])
def test_columns_are_read_from_the_left_however_they_are_drawn(order):
    title = [(50, 750, "Owls of the north, as our wardens saw them in the winter")]
    columns = [column(NAMES[n], 50 + 180 * n) for n in range(len(order))]
    drawn = [line for n in order for line in columns[int(n)]]
    assert pdf_text(title + drawn).split() == words(title, *columns)


def run(text, format=""):
    return f"<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>"


def test_a_word_files_hidden_text_is_no_text():
    styles = """<w:style w:type="character" w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:type="paragraph" w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:type="paragraph" w:styleId="Hint"><w:basedOn w:val="Aside"/></w:style>
    <w:style w:type="paragraph" w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>"""
    note = f'<w:footnote w:id="1"><w:p>{run("noted")}{run("X", "<w:vanish/>")}</w:p></w:footnote>'
    paragraphs = [
        run("one") + run("X", "<w:vanish/>") + run("X", '<w:rStyle w:val="Key"/>'),
        '<w:pPr><w:pStyle w:val="Hint"/></w:pPr>' + run("X") + run("two", '<w:vanish w:val="0"/>'),
        "<w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>" + run("three", "<w:webHidden/>"),
        '<w:r><w:footnoteReference w:id="1"/></w:r>',
    ]
    file = BytesIO(docx("".join(f"<w:p>{each}</w:p>" for each in paragraphs)))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/styles.xml", f"<w:styles {SPACE}>{styles}</w:styles>")
        archive.writestr("word/footnotes.xml", f"<w:footnotes {SPACE}>{note}</w:footnotes>")
    text = parse(file.getvalue(), DOCX).text
    assert text.startswith("one\ntwo\nthree\n") and "noted" in text and "X" not in text
