"""A Word file as HTML, by mammoth. It runs in the process of `confined`."""

from html import escape
from io import BytesIO
from zipfile import ZipFile

import mammoth
from lxml import etree

from t2s_project.page.document import PageError
from t2s_project.page.tree import Element

_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Source Code'] => pre:separator('\\n')"
_BODY, _PROPERTIES = "word/document.xml", "docProps/core.xml"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_RENAMED = {  # to elements that mammoth reads
    **{f"{_WORD}{name}": f"{_WORD}smartTag" for name in "fldSimple dir bdo ruby rubyBase".split()},
    f"{_WORD}cr": f"{_WORD}br",
    f"{_WORD}ptab": f"{_WORD}tab",
    "{urn:schemas-microsoft-com:vml}oval": "{urn:schemas-microsoft-com:vml}shape",
}
_AROUND = {  # the parts of an equation, in LaTeX
    "sup": ("^{", "}"),
    "sub": ("_{", "}"),
    "num": (r"\frac{", "}"),
    "den": ("{", "}"),
    "rad": (r"\sqrt{", "}"),
    "d": ("(", ")"),
    "oMath": ("$", "$"),
}


def read(data: bytes) -> tuple[str, str]:
    """The markup, and what it lacks."""
    try:
        with ZipFile(BytesIO(data)) as archive:
            stated = _xml(archive, _PROPERTIES)
            document = _xml(archive, _BODY)
            file = _rewritten(archive, document) if _simplify(document) else BytesIO(data)
        no_pictures = mammoth.images.img_element(lambda image: {})  # their alt text stays
        body = mammoth.convert_to_html(file, style_map=_STYLES, convert_image=no_pictures)
    except MemoryError:
        raise
    except Exception:  # it fails with whatever its input provokes
        raise PageError("the file is damaged, or is no Word file") from None
    title, created = (escape(stated.findtext(f"{{*}}{tag}") or "") for tag in ("title", "created"))
    head = f'<title>{title}</title><meta name="date" content="{created}">'
    cut = "" if document.find(".//{*}altChunk") is None else "without the files that it embeds"
    return f"{head}<main>{body.value}</main>", cut


def _xml(archive: ZipFile, name: str) -> Element:
    markup = archive.read(name) if name in archive.namelist() else b"<absent/>"
    return etree.fromstring(markup, etree.XMLParser(resolve_entities=False))


def _simplify(document: Element) -> bool:
    """Rewrites what mammoth would leave out. Returns whether there was any."""
    equations, others = list(document.iter("{*}oMath")), list(document.iter(*_RENAMED))
    for equation in equations:
        latex = _latex(equation)
        equation.clear(keep_tail=True)
        equation.tag = f"{_WORD}r"
        etree.SubElement(equation, f"{_WORD}t").text = latex
    for element in others:
        element.tag = _RENAMED[str(element.tag)]
    etree.strip_tags(document, "{*}oMathPara")
    return bool(equations or others)


def _rewritten(archive: ZipFile, document: Element) -> BytesIO:
    with ZipFile(file := BytesIO(), "w") as copy:
        for name in archive.namelist():
            if not name.startswith("word/media/"):
                content = etree.tostring(document) if name == _BODY else archive.read(name)
                copy.writestr(name, content)
    return file


def _latex(element: Element) -> str:
    name = etree.QName(element).localname
    if name == "naryPr":  # the sign of a sum or an integral
        return "".join(value for sign in element.iter("{*}chr") for value in sign.values()) or "∫"
    inner = (element.text or "") if name == "t" else "".join(map(_latex, element.iterchildren("*")))
    opening, closing = _AROUND.get(name, ("", ""))
    return f"{opening}{inner}{closing}" if inner else ""
