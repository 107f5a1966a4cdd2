"""Addresses outside links."""

import pytest

from t2s_project.page.actions import BY_CONTROL, acting_links
from t2s_project.page.parse import parse_page

URL = "http://a.example/news/list?p=1"
HEADERS = {"content-type": "text/html; charset=utf-8"}
MENU = '<select name="y"><option value="">Year<option>1999<option value="a&amp;b é">Both</select>'


def links(markup, encoding="utf-8"):
    headers = {"content-type": f"text/html; charset={encoding}"}
    found = parse_page(URL, f"<html>{markup}".encode(encoding), headers).links
    return [link.url.removeprefix("http://a.example") for link in found]


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr data-href='/next'><td>Swifts<td>12</table>",
        "<a href='#' data-url='../next'>Older</a>",
        "<div data-next-page='/next'></div>",
        "<button hx-get='/next'>More</button>",
        "<body onload=\"setTimeout('top.location=\\'/next\\'', 9)\">",
        "<script>const to = `/next`;\nwindow.location.assign(to)</script>",
        "<script>location.href = location.origin + '/next'</script>",
    ],
)
def test_an_address_is_found(markup):
    assert links(markup) == ["/next"]


@pytest.mark.parametrize(
    "markup",
    [
        "<div class='like' data-href='http://social.example/us'></div>",
        "<button data-url='/api/posts'>More</button><p data-url='/p/{id}'>x<p data-link='true'>x",
        "<button data-url='/p/3' data-method='post'>Keep</button>",
        "<button data-url='/vote/3'>Up</button>",
        "<script>var to = '/p/' + id; location.href = to</script>",
        f"<form action=x method='POST'>{MENU}</form>",
        f"<form action=x>{MENU}<input name='q'></form>",
        f"<form action=x>{MENU}{MENU}</form>",
        f"<form>{MENU}<button formmethod='post'>Go</button></form>",
        f"<form action=x>{MENU}<input type='hidden' name='csrf_token' value='1'></form>",
        "<form action=x><select name='sort_by'><option>date<option>name</select></form>",
        MENU,
        f"<form>{MENU}</form>",
        "<style data-href='/fonts'>p {}</style>",
        "<div data-href='/tools/'><a href='?p=1'>Post</a></div>",
    ],
)
def test_what_leads_to_no_page_is_left(markup):
    assert links(markup) == []


def test_a_menu_is_sent_as_a_browser_would():
    form = f"<form action='by?old=1#x'><input type=hidden name=k value=v>{MENU}<button name=go>"
    assert links(form) == ["/news/by?k=v&y=1999&go=", "/news/by?k=v&y=a%26b+%C3%A9&go="]
    assert links(f"<form>{MENU}<button>", "latin-1") == [
        "/news/list?y=1999",
        "/news/list?y=a%26b+%E9",
    ]


def test_with_a_login_no_form_is_sent():
    body = f"<html><form>{MENU}<button></button></form><a href='?y=1999'>The year 1999</a>".encode()
    acting = acting_links(parse_page(URL, body, HEADERS), body, HEADERS)
    assert acting == {"http://a.example/news/list?y=a%26b+%C3%A9": BY_CONTROL}


def test_with_a_login_a_button_only_turns_the_page():
    body = b"<button data-url='/keep/3'>Keep</button><button data-url='?page=2'>Older</button>"
    body += b"<div data-href='/swifts'>Swifts</div>"
    acting = acting_links(parse_page(URL, body, HEADERS), body, HEADERS)
    assert acting == {"http://a.example/keep/3": BY_CONTROL}
