"""Real search servers on loopback, from Debian's xapian-omega and mediawiki packages.

Each is a context manager that skips the test where its package is absent.
"""

import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from html import escape
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from t2s_project.engines.protocol import FetchError, Reply

OMEGA = Path("/usr/lib/cgi-bin/omega/omega")
MEDIAWIKI = Path("/usr/share/mediawiki")


async def loopback_fetch(call):
    """A Fetch that can only reach 127.0.0.1."""
    parts = urlsplit(call.url)
    assert parts.hostname == "127.0.0.1"
    connection = HTTPConnection(parts.hostname, parts.port, timeout=30)
    try:
        target = f"{parts.path}?{parts.query}"
        connection.request(call.method, target, call.body or None, dict(call.headers))
        answer = connection.getresponse()
        return Reply(answer.status, {k.lower(): v for k, v in answer.getheaders()}, answer.read())
    except OSError as error:
        raise FetchError(str(error)) from error
    finally:
        connection.close()


@contextmanager
def serving(answer):
    """Serve `answer(path) -> (status, content type, body)`, and yield the origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, content_type, body = answer(self.path)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def omega(folder, pages):
    """Index {file name: text} as /site/NAME, and yield the URL of Omega's CGI program."""
    if not OMEGA.exists() or not shutil.which("omindex"):
        pytest.skip("xapian-omega is not installed")
    for name in ("site", "db"):
        (folder / name).mkdir()
    for name, text in pages.items():
        (folder / "site" / name).write_text(f"<title>{name}</title><body>{escape(text)}</body>")
    settings = folder / "omega.conf"
    settings.write_text(
        f"database_dir {folder / 'db'}\ntemplate_dir /usr/share/xapian-omega/templates\n"
    )

    def run_cgi(path):
        variables = {"REQUEST_METHOD": "GET", "QUERY_STRING": urlsplit(path).query}
        output = _run([OMEGA], {**variables, "OMEGA_CONFIG_FILE": str(settings)})
        return 200, "application/xml", output.replace(b"\r\n", b"\n").partition(b"\n\n")[2]

    with serving(run_cgi) as origin:
        _run(
            ["omindex", "--db", folder / "db/default", "--url", f"{origin}/site/", folder / "site"]
        )
        yield f"{origin}/cgi-bin/omega"


@contextmanager
def mediawiki(folder, pages):
    """Install a wiki with {title: wikitext}, and yield the URL of its api.php."""
    if not MEDIAWIKI.exists() or not shutil.which("php") or b"sqlite" not in _run(["php", "-m"]):
        pytest.skip("mediawiki, php-cli and php-sqlite3 are not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    variables = {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    _install_wiki(folder, port, pages, variables)
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | variables, **quiet) as server:
        try:
            _wait_for(port)
            yield f"http://127.0.0.1:{port}/api.php"
        finally:
            server.terminate()


def _install_wiki(folder, port, pages, variables):
    scripts = MEDIAWIKI / "maintenance"
    options = {
        "dbtype": "sqlite",
        "dbpath": folder / "data",
        "dbname": "wiki",
        "confpath": folder,
        "server": f"http://127.0.0.1:{port}",
        "extensions": "TextExtracts",
        "pass": secrets.token_hex(12),
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    _run(["php", scripts / "install.php", *flags, "--scriptpath", "", "Test", "Admin"], variables)
    with (folder / "LocalSettings.php").open("a") as settings:
        # The import's jobs are slow. Without them, cached pages would keep their red links.
        settings.write("$wgJobRunRate = 0; $wgParserCacheType = CACHE_NONE;")
    dump = "".join(
        f"<page><title>{escape(title)}</title><revision><contributor><username>Admin</username>"
        f"</contributor><text>{escape(text)}</text></revision></page>"
        for title, text in pages.items()
    )
    (folder / "dump.xml").write_text(f'<mediawiki version="0.10">{dump}</mediawiki>')
    _run(["php", scripts / "importDump.php", folder / "dump.xml"], variables)


def _run(command, variables=None):
    environment = os.environ | (variables or {})
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def _wait_for(port):
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail("the server did not start")
