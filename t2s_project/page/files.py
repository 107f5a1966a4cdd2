"""Local files, read as if they had been served."""

from pathlib import Path

from t2s_project.page.document import Document, PageError
from t2s_project.page.limits import MAX_PDF_BYTES
from t2s_project.page.media import DOCX
from t2s_project.page.parse import parse_page

# The kinds of file to look for in a folder. A file with another suffix is judged by its content.
MEDIA_TYPES = {
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "application/xhtml+xml",
    ".pdf": "application/pdf",
    ".docx": DOCX,
    ".txt": "text/plain",
    ".text": "text/plain",
    ".rst": "text/plain",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
}


def read_file(path: Path) -> Document:
    """Parse a file. Its relative links lead to other files, so are left out. Raises PageError."""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PDF_BYTES + 1)
    except OSError as error:
        raise PageError(error.strerror or "the file cannot be read") from None
    headers = {"content-type": MEDIA_TYPES.get(path.suffix.lower(), "")}
    return parse_page(path.resolve().as_uri(), body, headers)
