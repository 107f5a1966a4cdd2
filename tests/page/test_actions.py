"""Which links act, and which only speak of acting."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.page.actions import acting_links, address_acts
from t2s_project.page.parse import parse_page
from t2s_project.page.urls import canonical_url


def signs(markup, url="http://a.org/home"):
    body, headers = f"<h1>Home</h1>{markup}".encode(), {"content-type": "text/html; charset=utf-8"}
    found = acting_links(parse_page(url, body, headers), body, headers)
    return [why.removeprefix("skipped: it acts, by its ") for why in found.values()]


ACTING = """/p/3/delete /p/3/delete/ /delete/3 /delete.php?id=3 /delete_post.php?id=3
/deletePost/3 /post-delete?id=3 /account/delete-account /logout /logout.html
/users/sign_out /auth/log-off /docs/logout /Account/LogOff /ucp.php?mode=logout
/wp-login.php?action=logout /i.php?action=trash&p=3 /i.php?do=del&id=3 /i.php?delete=3
/i.php?logout /i.php?r=post/delete&id=3 /i.php?page=logout /p/3/archive /p/3/like
/p/3/mark-read /inbox/mark_all_as_read /cart/add?id=3 /?add-to-cart=3 /orders/7/cancel
/unsubscribe?u=7 /p/3/approve /docs/3/delete /articles/owls/delete /clear-cache
/x?_wpnonce=ab12 /x?sesskey=ab12 /x?csrf_token=ab12 /x?authenticity_token=ab
/beitrag/3/löschen /abmelden /déconnexion /cerrar-sesion /p/3/supprimer /p/3/удалить
/keys/1f2e3d4c5b/revoke /wiki/Special:UserLogout /p/3/remove-owl /p/3/toggle_featured
/removeBird.php?id=3 /member_logout /tools/delete.html?id=3 /p/3/delete.html
/sessions/destroy /jobs/4/kill /servers/4/restart /bills/4/pay /end-session"""
READING = """/docs/deleting-rows /how-to-delete-a-file /docs/delete /docs/sql/delete
/wiki/Delete /docs/16/sql-delete.html /help/delete-account /blog/2024/remove-ticks-safely
/wiki/Delete_key /articles/delete-old-nest-boxes /archive /archive/2020 /2020/report
/report/3 /watch?v=3 /p/3 /p/3/edit /login /search?q=delete /?tag=remove /p/3/comments
/tags/vote /deleted-scenes /followers /p/3?pageToken=ab /join /del-mar-birds
/members/3/photos /i.php?action=view&id=3 /?sort=like /how-to-log-out
/help/sign-out-of-all-devices /remove-ticks /p/17/remove-ticks-from-a-bird /block/3
/end-user /bus/stop /the-spring-run"""


@pytest.mark.parametrize("path", ACTING.split() + READING.split())
def test_an_address(path):
    assert address_acts(canonical_url(f"http://a.org{path}")) == (path in ACTING.split())


COMMANDS = """Delete|delete|[Delete]|Delete this post|Delete Barn owl|Remove Ann from the group
Log out|Sign Out (ann)|Log me out|Unsubscribe|Mark all as read|Cancel my subscription
Make admin|Sign me up|Leave the club
Leave group|Approve|Like|Move to trash|Add to cart|Löschen|Beitrag löschen|Abmelden
Se déconnecter|Supprimer ce message|Удалить|Cerrar sesión|Eliminar cuenta|Verwijderen|删除
退出登录|ログアウト|削除する|삭제|🗑|×|Yes, delete it|<i class="fa fa-trash"></i>
<img src="/i/delete.png">|<img src="/1.png" alt="Remove">
<svg><title>Delete</title></svg>|<svg><use href="#icon-trash"/></svg>
<i>delete_forever</i>|Log out ann@club.example|End session|Withdraw application|Buy now"""
TITLES = """How to delete a file|Deleting rows|Delete a file in Python
Why we remove old nests|Owls|The DELETE statement|SQL DELETE
Remove ticks from a bird safely|Archive|Report|Cancel|Edit|Next|Followers
Like father, like son|Log in|Wie man Dateien löscht|如何删除文件|Deleted scenes
Watch this heron fish|<i class="fa fa-trash"></i> Recycling for bird lovers
<img src="/owl.png" alt="Owl">|Close"""


@pytest.mark.parametrize("label", COMMANDS.replace("\n", "|").split("|"))
def test_words_that_act(label):
    assert signs(f'<a href="/x?id=3">{label}</a>') == ["words"]


@pytest.mark.parametrize("label", TITLES.replace("\n", "|").split("|"))
def test_words_that_do_not(label):
    assert signs(f'<a href="/x?id=3">{label}</a>') == []


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<a href="/x" onclick="return confirm(\'Sure?\')">Go</a>', ["confirmation"]),
        ('<a href="/x" data-turbo-confirm="Sure?">Go</a>', ["confirmation"]),
        ("<a href=\"javascript:if(confirm('?'))location='/x'\">Go</a>", ["confirmation"]),
        ('<a href="/x">Go</a><a href="/x" data-confirm="Sure?">Go</a>', ["confirmation"]),
        ('<a href="/x" data-method="DELETE" rel="nofollow">Go</a>', ["method"]),
        ('<a href="/x" hx-post="/x">Go</a>', ["method"]),
        ('<a href="/x" data-method="get">Go</a>', []),
        ('<a href="/p/3">Owls</a><a href="/p/3" data-method="delete">Destroy</a>', []),
        ('<a href="/p/3">A box for owls</a><a href="/p/3">Add to cart</a>', []),
        ('<a href="/x"><i class="fa-brands fa-x-twitter"></i></a>', []),
        ('<a href="/docs/16/sql-delete.html">DELETE</a>', []),
        ("<button onclick=\"location.href='/x'\">Delete</button>", ["words"]),
        ('<a href="/x" aria-label="Delete Barn owl"><i></i></a>', ["words"]),
        ('<a href="/x" title="Delete this post">Go</a>', ["words"]),
        ('<a href="/x" class="btn-delete"></a>', ["words"]),
        ('<a href="/x?token=ab12">Go</a>', ["address"]),
        ('<meta http-equiv="refresh" content="900; url=/logout">', ["address"]),
        ('<a href="/remove-ticks">Remove ticks</a>', []),
        ('<a href="/docs/sql/delete">DELETE</a><a href="/help/close">Delete account</a>', []),
        ('<a href="/docs/minutes/delete">Delete</a>', ["words"]),
        ('<a href="/docs/minutes/delete">Delete document</a>', ["words"]),
        ('<a href="/docs/files/delete">Delete a file</a>', []),
    ],
)
def test_other_signs(markup, expected):
    assert signs(markup) == expected


def test_a_token_that_all_pages_have_is_a_sessions():
    assert signs('<a href="/x?token=ab12">Go</a>', "http://a.org/?token=ab12") == []


@given(st.text(), st.text())
def test_whatever_follows_a_command_in_the_address_it_acts(query, label):
    url = canonical_url(f"http://a.org/p/3/delete?{query}")
    assert url is None or address_acts(url)
    assert "address" in signs(f'<a href="/logout">x</a><a href="/x">{label}</a>')
