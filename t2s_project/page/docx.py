"""A Word file as HTML, by mammoth. It runs in the process of `confined`."""

import re
from html import escape, unescape
from io import BytesIO
from zipfile import ZipFile

import mammoth

from t2s_project.page.document import PageError

_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Source Code'] => pre:separator('\\n')"


def read(data: bytes) -> dict[str, str]:
    try:
        no_pictures = mammoth.images.img_element(lambda image: {})  # their alt text stays
        body = mammoth.convert_to_html(BytesIO(data), style_map=_STYLES, convert_image=no_pictures)
        with ZipFile(BytesIO(data)) as archive:
            name = "docProps/core.xml"
            stated = (
                archive.read(name).decode(errors="replace") if name in archive.namelist() else ""
            )
    except MemoryError:
        raise
    except Exception:  # it fails with whatever its input provokes
        raise PageError("the file is damaged, or is no Word file") from None
    title, created = (
        escape(unescape(found[1]))
        if (found := re.search(f"<{tag}\\b[^>]*>([^<]*)", stated))
        else ""
        for tag in ("dc:title", "dcterms:created")
    )
    head = f'<title>{title}</title><meta name="date" content="{created}">'
    return {"html": f"{head}<main>{body.value}</main>"}
