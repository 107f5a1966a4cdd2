"""Where passages are cut, and what none of them is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.markdown import markdown_pieces, to_markdown
from t2s_project.page.parse import html_page, parse_page
from t2s_project.page.passages import passages
from t2s_project.page.units import TextUnit, text_pieces

URL, HEADERS = "http://example.org/owls", {"content-type": "text/html; charset=utf-8"}
PROSE = "Owls hunt at night, and they sleep by day."
both_forms = pytest.mark.parametrize("form", ["plain", "markdown"])


def text_of(markup):
    return parse_page(URL, f"<main>{markup}</main>".encode(), HEADERS).text


def cut(markup, size, form="plain"):
    response = URL, f"<main>{markup}</main>".encode(), HEADERS
    if form == "markdown":
        return list(passages(markdown_pieces(*response, link_targets=False), size, "\n\n"))
    return list(passages(text_pieces(text_of(markup), html_page(*response)), size, "\n"))


@both_forms
@pytest.mark.parametrize(
    "markup",
    [
        f"<h2>Empty</h2><h2>Food</h2><p>{PROSE}",
        f"<h2>Food</h2><p>{PROSE}<h2>Last</h2>",
        f"<h2>Stars</h2><p>★ ★<h2>Food</h2><p>{PROSE}",
        f"<h2>Sign</h2><p><a href=/a><img alt=Tip src=tip.png></a><h2>Food</h2><p>{PROSE}",
        f"<h2>Food</h2><p>{PROSE * 2} {PROSE[:15]}<p>\uf09a<h2>Last</h2>",
        f"<h2>Food</h2><p>{f'{PROSE} ' * 9}",
        f"<h2>{'Long ' * 18}</h2><h2>Food</h2><p>{PROSE} {PROSE}",
    ],
)
def test_no_passage_is_only_a_heading_or_an_icon(markup, form):
    found = cut(markup, 100, form)
    assert found and all("hunt" in each.text and each.headings == ("Food",) for each in found)


@both_forms
def test_headings_without_text_are_kept_beside_text_or_as_a_list(form):
    [only] = cut(f"<h2>fly(far)</h2><h2>fly(far, high)</h2><p>{PROSE}<h2>Call 555</h2>", 200, form)
    assert "fly(far)" in only.text and "Call 555" in only.text
    assert cut("<h1>Owls</h1><h2>Comments</h2>", 200, form) == []
    [only] = cut("<h1>Staff</h1>" + "".join(f"<h3>Warden {n}</h3>" for n in range(12)), 500, form)
    assert only.headings == ("Staff",) and "Warden 11" in only.text


@both_forms
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("<tr><th>Owl<th>Grams", ["Owl | Grams"]),
        ("<tr><td>Owl<td>Grams", ["Owl | Grams"]),
        ("<tr><td><b>Owl</b><td><b>In 2020</b>", ["In 2020"]),
        ("<thead><tr><td colspan=2>Mass<tr><td>2019<td>2020</thead>", ["Mass", "2019 | 2020"]),
    ],
)
def test_each_part_of_a_table_has_its_header(header, names, form):
    rows = "".join(f"<tr><td>owl {n}<td>{300 + n}" for n in range(40))
    found = cut(
        f"<h2>Weights</h2><table><caption>By ring</caption>{header}{rows}</table>", 200, form
    )
    assert len(found) > 2 and all(name in each.text for each in found for name in names)
    assert all(sum(f"owl {n} | {300 + n}" in each.text for each in found) == 1 for n in range(40))
    assert "By ring" in found[0].text and max(len(each.text) for each in found) <= 200


def test_a_row_of_data_is_not_repeated():
    rows = "".join(f"<tr><td>owl {n}<td>{300 + n}" for n in range(40))
    assert sum("owl 0 " in each.text for each in cut(f"<table>{rows}</table>", 200)) == 1


@both_forms
@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Rook of the U.S. Survey, i.e. J. Rook, saw {} owls; all flew. ",
        "She said: “We have ringed {} owls in this wood.” ",
        "उल्लू रात में {} चूहे पकड़ता है और दिन में सोता है। ",
        "هل رأيت {} من البوم في الغابة هذه الليلة؟ ",
        "ጉጉት በሌሊት {} አይጦችን ትይዛለች በቀን ትተኛለች። ",
        "他说：「昨夜有 {} 只 Strix 属的猫头鹰飞过。」",
    ],
)
def test_cuts_fall_between_sentences_and_change_nothing(sentence, form):
    sentences = [sentence.format(n) for n in range(20)]
    found = [each.text for each in cut(f"<p>{''.join(sentences)}", 150, form)]
    assert all(any(each.strip() in text for text in found) for each in sentences)
    assert all(text in "".join(sentences) for text in found)


@given(st.text("ab .。\n\u0301", min_size=1, max_size=200), st.integers(20, 60))
def test_a_passage_is_a_stretch_of_the_text(text, size):
    for passage in passages([TextUnit(text)], size, "\n"):
        assert passage.text in text and len(passage.text) <= size


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "<p>フクロウは夜に狩\nりをします。\r\n   昼は眠ります。",
            "フクロウは夜に狩りをします。昼は眠ります。",
        ),
        ("<p>他说\n“猫头鹰”\n飞了", "他说“猫头鹰”飞了"),
        ("<p>这是\nStrix\n属 的鸟", "这是 Strix 属 的鸟"),
        ("<p>올빼미는\n밤에", "올빼미는 밤에"),
        ("<p><span>张三</span>\n<span>李四</span>", "张三 李四"),
    ],
)
def test_a_line_end_makes_no_space_in_chinese_or_japanese(markup, expected):
    assert text_of(markup) == to_markdown(URL, markup.encode(), HEADERS).strip() == expected


@pytest.mark.parametrize(
    ("markup", "is_text"),
    [
        ("<h3><a href=#>Diet</a></h3><div style='display:none'>@</div>", True),
        ("<dl><dt>Diet</dt><dd hidden>@</dd></dl>", True),
        ("<p onclick=show()>What do they eat?</p><div hidden><p>@</div>", True),
        ("<div><div><h4>Diet</h4></div><div style='display: none'>@</div></div>", True),
        ("<h3>Diet</h3><p hidden>Not much.</p><p hidden>@</p>", True),
        ("<h3>Diet</h3><div><div hidden>@</div></div>", True),
        ("<a href='javascript:open()'>Diet</a><div hidden>@ And moths.</div>", True),
        ("<a href='#'>Share</a><div hidden>@</div>", False),
        ("<h3>Write to us</h3><div hidden>@</div><form><input></form>", False),
        (f"<p>{PROSE}</p><div hidden>@</div>", False),
    ],
)
def test_a_hidden_part_is_text_if_it_is_an_answer(markup, is_text):
    page = f"<h1>Owls</h1><p>{PROSE * 9}</p>{markup.replace('@', 'Mostly voles.')}"
    assert ("voles" in text_of(page)) == ("voles" in str(cut(page, 900, "markdown"))) == is_text


def test_markdown_leaves_out_what_a_template_takes_from_a_block():
    body = f"<main><div>Share <a href=/a>this</a><p>{PROSE}</p>Own words</div></main>".encode()
    pieces = markdown_pieces(URL, body, HEADERS, lambda outline: [0])
    assert [piece.text for piece in pieces] == [PROSE, "Own words"]


@both_forms
@pytest.mark.parametrize("label", ["<b>Voles</b>", "Do they eat voles?", "They eat voles, thus:"])
def test_a_label_stays_with_what_it_announces(label, form):
    found = cut(f"<p>{PROSE} {PROSE}<p>{label}<p>{PROSE} Moths too.", 120, form)
    assert len(found) == 2 and "oles" in found[1].text


def test_a_bold_sentence_stays_with_what_follows():
    found = cut(f"<p>{PROSE} {PROSE}<p><b>Try voles.</b><p>{PROSE} Moths too.", 120, "markdown")
    assert found[1].text.startswith("**Try voles.**")


@both_forms
def test_a_short_end_is_no_passage_by_itself(form):
    found = cut(f"<p>{PROSE} {PROSE}<p>{PROSE[:-10]}.<p>Ends here.", 125, form)
    assert all("hunt" in each.text for each in found) and "Ends here" in found[-1].text


@both_forms
def test_words_above_the_headline_are_no_passage_by_themselves(form):
    [only] = cut(f"<p>Night life<h1>Owls</h1><p>{PROSE}", 200, form)
    assert only.text.startswith("Night life") and only.headings == ("Owls",)


@both_forms
@pytest.mark.parametrize(
    ("prose", "href", "is_passage"),
    [
        (PROSE, "/hawks", False),
        (PROSE, "/hawks.pdf", True),
        (PROSE, "http://example.com/hawks", True),
        ("", "/hawks", True),
    ],
)
def test_a_menu_is_no_passage_unless_it_is_all(prose, href, is_passage, form):
    found = cut(
        f"<h1>Owls</h1><p>{prose}<h2>More</h2><p>See:<ul><li><a href={href}>Hawks</a>", 200, form
    )
    assert any("Hawks" in each.text for each in found) == is_passage


@both_forms
@pytest.mark.parametrize("opening", ["Released: May 4, 2020", "This part tells of their food."])
@pytest.mark.parametrize("items", [1, 17, 18, 19, 40])
def test_an_opening_joins_the_first_part_of_its_section(opening, items, form):
    markup = f"<h1>Owls</h1><h2>Food</h2><p>{opening}<h3>Mice</h3><ul>{f'<li>{PROSE}' * items}</ul>"
    first = cut(markup, 840, form)[0]
    assert opening in first.text and "hunt" in first.text
    assert first.headings == ("Owls", "Food", "Mice")


@both_forms
@pytest.mark.parametrize(
    ("body", "is_alone"),
    [
        ("<p>May 4, 2020", False),
        ("<p>For the rest, see <a href=/hawks>another page</a> of ours.", False),
        ("<p>They eat voles.", True),
        ("<p>它们吃田鼠。", True),
        ("<ul><li>Voles<li>Mice</ul>", True),
        ("<pre>eat(voles)</pre>", True),
    ],
)
def test_a_slight_section_joins_its_neighbour(body, is_alone, form):
    full, slight = f"<h2>Habits</h2><p>{PROSE}", f"<h2>Food</h2>{body}"
    for markup in (full + slight, slight + full):
        found = {passage.headings: passage.text for passage in cut(markup, 500, form)}
        assert set(found) == {("Habits",), ("Food",) if is_alone else ("Habits",)}
        assert ("Food" in found["Habits",]) != is_alone


@both_forms
def test_cards_are_packed_whole_under_the_heading_that_they_share(form):
    cards = "".join(f"<h2 id=w{n}>Warden {n}.</h2><p>Ringer<p>Hut {n}a" for n in range(30))
    found = cut(f"<h1>Staff</h1>{cards}", 400, form)
    assert len(found) < 5 and {each.headings for each in found} == {("Staff",)}
    assert found[0].anchor == "w0"
    for n in range(30):
        assert sum(f"Warden {n}." in each.text and f"Hut {n}a" in each.text for each in found) == 1


@both_forms
@pytest.mark.parametrize("markup", ["<p>{}</p>", "<pre>{}</pre>"])
def test_the_end_of_a_long_block_is_no_scrap(markup, form):
    for count in range(10, 22):
        found = cut(markup.format("\n".join([PROSE] * count)), 450, form)
        assert min(len(each.text) for each in found) > 120
        assert sum(each.text.count(PROSE) for each in found) == count
