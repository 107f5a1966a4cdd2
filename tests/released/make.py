"""Make the archive of what a released commit stores, for test_released.py.

python -m tests.released.make CHECKOUT     # a checkout of that commit, with its dependencies

The archive of 8ec0b38 was made without the last steps, which that release lacks.
"""

import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.judge import PATH, judge
from tests.support.processes import Shell
from tests.support.web import Answer, Web, tax_page, tree

PORT = 28611  # stored URLs hold it
PAGES = tree(60) | {"/p16": tax_page(16)}
REFRESHED = {"/p4": Answer(status=404), "/p6": PAGES["/p5"]}  # one has gone, and one is a copy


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
        archive = Path(__file__).with_name(f"{commit.decode().strip()}.tar.xz")
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(folder, ".", filter=_anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
