"""Make the archive of what a released commit stores, for test_released.py.

python -m tests.released.make CHECKOUT     # a checkout of that commit, with its dependencies

The archive of 8ec0b38 was made without the last steps, which that release lacks. A second archive
has crawls on words whose terms have changed since bd1d9a2.
"""

import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.judge import PATH, judge
from tests.support.processes import RedisServer, Shell, until
from tests.support.web import Answer, Web, html, prose, tax_page, tree

PORT = 28611  # stored URLs hold it
PAGES = tree(60) | {"/p16": tax_page(16)}
REFRESHED = {"/p4": Answer(status=404), "/p6": PAGES["/p5"]}  # one has gone, and one is a copy

WORDS = {
    "seeds": "seed seeds sow soil germinate plant seedling garden",
    "sights": "see seen saw view look watch sight glance",
    "knives": "knife sharper blade steel whetstone edge honing angle",
}
PALABRAS = {
    "expulsiones": "deportaciones deportados frontera inmigrantes asilo policía expulsión",
    "ligas": "deportes deporte fútbol equipo liga partido entrenador",
}


def _site(words, lang, glue):
    """Two pages on each subject, and a third that only the second links to."""
    return {
        f"/{name}{n}": html(
            f"{text.split()[0]} {n}",
            prose(text.split(), f"{name}{n}", glue=glue),
            [(f"/{name}{n + 1}", "1")] * (n == 1),
            lang=lang,
        )
        for name, text in words.items()
        for n in range(3)
    }


WORD_PAGES = _site(WORDS, "en", "the of and in") | _site(PALABRAS, "es", "de la que el en y")


def _anonymous(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return None if Path(entry.name).name in ("address", "log") else entry


def main(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"])
    with tempfile.TemporaryDirectory() as folder, closing(Web(PAGES, port=PORT)) as web:
        web.pages[PATH] = judge(lambda page: True, "Birds of all kinds.")
        shell, env = Shell(Path(folder)), {"PYTHONPATH": checkout}
        options = ["--max-pages", 20, "--exclude", "/p59", "--contact", "me@example.org"]
        shell.crawl(*("--seed=" + web.url(f"/p{n}") for n in range(3)), *options, env=env)
        shell.t2s("correct", web.url("/p1"), "--off-topic", env=env)
        shell.t2s("correct", web.url("/p2"), "--cluster", "Favourites", env=env)
        shell.t2s("topic", "cranes and herons in the UK", "--save", "topic.toml", env=env)
        shell.t2s("review", "--judge", web.url("/v1"), "--judge-model=m", "--limit=3", env=env)
        web.pages |= REFRESHED
        shell.t2s("crawl", "--refresh", "--max-pages", 24, env=env)
        shell.t2s("export", "--since", "last", "--out", "changes", env=env)
        shell.t2s("export", "--all", "--out", "feeds", env=env)
        _pack(folder, commit.decode().strip())
    make_words(checkout, commit.decode().strip())


def make_words(checkout, commit):
    """The English crawl is in a data folder. The Spanish one waits in a Redis, without a home."""
    with tempfile.TemporaryDirectory() as folder, closing(Web(WORD_PAGES, port=PORT)) as web:
        shell, env = Shell(Path(folder)), {"PYTHONPATH": checkout}
        server = RedisServer(Path(folder, "redis-server"), "--aof-use-rdb-preamble", "no")

        def seeds(names):
            return [web.url(f"/{name}{n}") for name in names for n in range(2)]

        options = [*(f"--seed={url}" for url in seeds(WORDS)), "--taxonomy=none", "--max-pages=6"]
        shell.crawl(*options, query="seeds", env=env)
        shell.t2s("correct", web.url("/knives0"), "--cluster", "Tools", env=env)
        shell.t2s("topic", "seeds", "--save", "topic.toml", env=env)
        given = ["query=deportaciones", "language=es", "taxonomy=none", "max_pages=6", "delay=0"]
        web.pages["/gone"] = Answer(status=410)
        urls = ",".join([web.url("/missing"), web.url("/gone"), *seeds(PALABRAS)])
        given += [f"like={web.url('/expulsiones0')}", f"seed={urls}"]
        words = ["crawl", "t2s", f"-sREDIS_URL={server.url}", *(f"-a{word}" for word in given)]
        env |= {"SCRAPY_SETTINGS_MODULE": "t2s_project.settings"}
        shell.start(*words, module="scrapy", env=env).finish()
        server.client().bgrewriteaof()
        until(lambda: not server.client().info("persistence")["aof_rewrite_in_progress"])
        server.kill()
        _pack(folder, f"{commit}-words")


def _pack(folder, name):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "w:xz") as packed:
        packed.add(folder, ".", filter=_anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
