"""Archives as warcio writes them, and a server's answers for their bytes."""

import re
from io import BytesIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.web import Answer, bird_page, tax_page

SITE = "https://birds.example"


def capture(path, body, day=1, status="200 OK", headers=(), kind="response", gzip=True, **fields):
    """One record, captured on that day of March 2020."""
    writer, body = (
        WARCWriter(out := BytesIO(), gzip),
        body.encode() if isinstance(body, str) else body,
    )
    http = StatusAndHeaders(status, [("Content-Type", "text/html"), *headers], "HTTP/1.1")
    fields = {f"WARC-{name}": value for name, value in fields.items()}
    fields["WARC-Date"] = f"2020-03-{day:02}T12:00:00Z"
    url = path if "://" in path else SITE + path
    writer.write_record(
        writer.create_warc_record(
            url, kind, BytesIO(body), len(body), "", fields, http_headers=http
        )
    )
    return out.getvalue()


def mixed(birds, taxes=0, first=0, **options):
    """Records of /b<n> on birds, and between them of /t<n> on taxes."""
    records = []
    for n in range(first, first + max(birds, taxes)):
        records += [capture(f"/b{n}", bird_page(n), **options)] * (n < first + birds)
        records += [capture(f"/t{n}", tax_page(n), **options)] * (n < first + taxes)
    return records


def ranged(data, breaks_after=None):
    """Answers Range requests. Each connection may break after so many bytes."""

    def answer(hit):
        asked = re.fullmatch(r"bytes=(\d+)-", hit.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        headers = {"Content-Length": len(data) - start, "Connection": "close"}
        headers |= {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if asked else {}
        return Answer(data[start:][:breaks_after], 206 if asked else 200, headers)

    return answer
