"""TextRun as a program: a PDF on standard input, its text and links as JSON on standard output.

PDFium is native code that can neither be interrupted nor held to a memory limit from inside,
so it gets a process of its own.
"""

import ctypes
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from t2s_project.page import limits


def _confine() -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (limits.PDF_CPU_SECONDS,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (limits.PDF_MEMORY,) * 2)


def _read(data: bytes) -> dict[str, Any]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(data)
        pages: list[dict[str, Any]] = []
        room = limits.MAX_TEXT_LENGTH
        while len(pages) < min(len(pdf), limits.MAX_PDF_PAGES) and room > 0:
            page = pdf[len(pages)]
            text = page.get_textpage().get_text_range()[:room]
            pages.append({"text": text, "links": list(_links(pypdfium2.raw, pdf, page))})
            room -= len(text)
            page.close()
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        return {"error": "the PDF needs a password" if locked else "the PDF is damaged"}
    title, created = (_stated(pdf, key) for key in ("Title", "CreationDate"))
    return {"pages": pages, "page_count": len(pdf), "title": title, "created": created}


def _stated(pdf: Any, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key))[: limits.MAX_TITLE_LENGTH]
    except UnicodeError:
        return ""


def _links(raw: Any, pdf: Any, page: Any) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(limits.MAX_URL_LENGTH)
    for _ in range(limits.MAX_LINKS // 100):
        if not raw.FPDFLink_Enumerate(page, position, link):
            return
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) < len(buffer):
            yield buffer.value.decode(errors="replace")


if __name__ == "__main__":
    _confine()
    result = json.dumps(_read(sys.stdin.buffer.read()), ensure_ascii=False)
    sys.stdout.buffer.write(result.encode(errors="replace"))
