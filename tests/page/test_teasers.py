"""What a page's text keeps and its passages do without, and the look-alikes that they keep."""

import pytest

from tests.page.test_passages import PROSE, both_forms, cut, text_of

OWN = "<h1>Owls</h1>" + "".join(f"<p>In barn {n} it is so. {PROSE} {PROSE}</p>" for n in range(4))
SAID = "A Pellet is made of fur and of bones, which no owl can digest, so that it coughs them up"


def cards(text, date="", end="", site=""):
    card = "<div>{2}<div><a href={4}/{0}>The hawk of hill {0}</a></div><p>{1}</p>{3}</div>"
    dated = f"<div>{date}</div>" * bool(date)
    return "".join(card.format(n, text, dated, end, site) for n in range(3))


def said(markup, form):
    return "\n".join(passage.text for passage in cut(markup, 1500, form))


@both_forms
@pytest.mark.parametrize(
    "markup",
    [
        cards(f"{SAID}…"),
        "<h2>Pellet news</h2>" + cards(f"{SAID}.", "May 4, 2020"),
        "<a href=/hawks><div>Hawks</div><p>They leave a Pellet too.</p></a>",
        "<p><a href=/more>Meet our Pellet staff</a></p>",
        f"<p>More on <a href=/more>our Pellet research</a></p><h2>Moths</h2><p>{PROSE}",
        f"<h2>Film</h2><p>Watch a Pellet here.</p><iframe></iframe><h2>Moths</h2><p>{PROSE}",
        "<div><img src=a.png><p class=photo-credit>Jo Pellet</p></div>",
        cards(f"{SAID}.", end="<div><a href=/more>Go on</a></div>"),
        "<p><a href=/all>Every Pellet story</a></p>" + cards(f"{SAID}…"),
        "<ul><li><a href=/more>Meet our Pellet staff</a></li></ul>",
        "<p>Rings 1 to 9</p><div><a class=btn href=/more>Order a Pellet</a></div>",
        f"<h2><a href=/join>Join the Pellet club</a></h2><h2>Moths</h2><p>{PROSE}",
        "<h2>Pellet post</h2><div><label>Pellet box:</label></div><div><input></div>",
        "<p><i>Jo Pellet writes on owls. Tell her at jo@example.org.</i></p>",
    ],
)
def test_it_is_text_but_in_no_passage(markup, form):
    assert "Pellet" in text_of(OWN + markup)
    assert "Pellet" not in (passages := said(OWN + markup, form)) and "barn 3" in passages


@both_forms
@pytest.mark.parametrize(
    "markup",
    [
        cards(f"{SAID}."),
        cards(f"{SAID}…", site="http://ibis.test"),
        cards("Ash, B. and Elm, C. On the Pellet. Ibis, pp. 1-9.", "May 4, 2020"),
        "<p>Write to <a href=/jo>Pellet@example.org</a></p>",
        "<p>Text book: <a href=/book>The Pellet and its bones</a></p>",
        f"<h2><a href=/pellets>The Pellet</a></h2><p>{PROSE}",
        cards(f"{SAID}.", end="<div>$9</div><div><a href=/cart>Buy it</a></div>"),
        "<ul><li>Fur.</li><li><a href=/pellet>The Pellet</a></li></ul>",
        "<ul><li><a href=/pellet>We send each Pellet to a school.</a></li></ul>",
        "".join(f"<h3><a href=/{n}>Jo {n}</a></h3><p>Room {n}</p>" for n in range(3))
        + "<h3><a href=/al>Al Pellet</a></h3>",
        "<h2>Pellet law</h2><p>The <a href=/law>Pellet law</a> bans the sale of bones.</p>",
        "<h2>Pellet</h2><p>The shop will not take back a <a href=/rules>Pellet</a>.</p>",
        f"<h2>Guests</h2><h3><a href=/jo>Jo Pellet</a></h3><h2>Venue</h2><p>{PROSE}",
        "<div><label>A Pellet costs $4</label><input type=submit></div>",
        "<div><label><input type=RADIO>A Pellet</label></div>",
        "<div><label>What is in a Pellet?</label><input></div>",
        "<h2>Map</h2><p>We are at 12 Pellet Road.</p><iframe></iframe>",
        f"<h2>Film</h2><p>{SAID}. {PROSE * 2}</p><iframe></iframe>",
    ],
)
def test_its_look_alike_is_in_a_passage(markup, form):
    assert "Pellet" in said(OWN + markup, form)


@both_forms
def test_a_page_of_teasers_has_no_passage_unless_it_is_a_listing(form):
    assert said("<h1>News</h1>" + cards(f"{PROSE} {SAID}", "May 4, 2020"), form) == ""
    assert "Pellet" in said("<h1>News</h1>" + cards(f"{SAID}…"), form)


@both_forms
def test_short_facts_beside_teasers_stay(form):
    teasers = cards(f"{SAID}…")
    assert "Room 4" in said(f"<h1>Jo Ash</h1><p>Room 4</p><aside>{teasers}</aside>", form)


@pytest.mark.parametrize(
    ("markup", "stays"),
    [
        ("<p><img src=a.png alt='A Pellet'></p>", False),
        (f"<figure><img src=a.png alt='{SAID * 2}'><figcaption>Fur</figcaption></figure>", False),
        (f"<p><img src=a.png alt='{SAID * 2}'></p>", True),
        ("<p>Press <img src=a.png alt=Pellet> to go on.</p>", True),
        ("<table><tr><td>Owl<td><img src=a.png alt=Pellet><tr><td>Wren<td>None</table>", True),
    ],
)
def test_alt_text_is_in_a_passage_only_if_it_says_something(markup, stays):
    assert ("Pellet" in said(OWN + markup, "markdown")) == stays


@both_forms
def test_a_headline_and_its_date_join_the_first_section(form):
    [only] = cut(f"<h1>Owls</h1><p>May 4, 2020</p><h2>Food</h2><p>{PROSE}</p>", 200, form)
    assert "May 4" in only.text and only.headings == ("Owls", "Food")


@both_forms
@pytest.mark.parametrize(("step", "stays"), [(1, False), (2, True)])
def test_an_empty_grid_is_in_no_passage_but_sparse_figures_are(step, stays, form):
    rows = (f"<tr><td>{step * n + 1}<td><td><td><td>{step * n + 2}" for n in range(0, 12, 2))
    markup = f"{OWN}<table>{''.join(rows)}</table>"
    assert "|" in text_of(markup) and ("|" in said(markup, form)) == stays
