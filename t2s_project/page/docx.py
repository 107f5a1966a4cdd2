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
_TEXTS = (_BODY, "word/footnotes.xml", "word/endnotes.xml")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_RENAMED = {  # to elements that mammoth reads
    **{f"{_WORD}{name}": f"{_WORD}smartTag" for name in "fldSimple dir bdo ruby rubyBase".split()},
    f"{_WORD}cr": f"{_WORD}br",
    f"{_WORD}ptab": f"{_WORD}tab",
    "{urn:schemas-microsoft-com:vml}oval": "{urn:schemas-microsoft-com:vml}shape",
}
_MOST_BASES = 20  # of a style; they may form a circle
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
            stated, styles = _xml(archive, _PROPERTIES), _xml(archive, "word/styles.xml")
            parts = {name: _xml(archive, name) for name in _TEXTS}
            hiding = _hiding_styles(styles)
            changed = {name: part for name, part in parts.items() if _simplify(part, hiding)}
            file = _rewritten(archive, changed) if changed else BytesIO(data)
        no_pictures = mammoth.images.img_element(lambda image: {})  # their alt text stays
        body = mammoth.convert_to_html(file, style_map=_STYLES, convert_image=no_pictures)
    except MemoryError:
        raise
    except Exception:  # it fails with whatever its input provokes
        raise PageError("the file is damaged, or is no Word file") from None
    title, created = (escape(stated.findtext(f"{{*}}{tag}") or "") for tag in ("title", "created"))
    head = f'<title>{title}</title><meta name="date" content="{created}">'
    embeds = parts[_BODY].find(".//{*}altChunk") is not None
    return f"{head}<main>{body.value}</main>", "without the files that it embeds" if embeds else ""


def _xml(archive: ZipFile, name: str) -> Element:
    markup = archive.read(name) if name in archive.namelist() else b"<absent/>"
    return etree.fromstring(markup, etree.XMLParser(resolve_entities=False))


def _hiding_styles(styles: Element) -> dict[str | None, bool]:
    """For each style that says so, itself or by one that it is based on: whether it hides text."""
    by_id = {_value(style, ".", "styleId"): style for style in styles.iterfind("{*}style")}
    hiding = {}
    for name, style in by_id.items():
        for _ in range(_MOST_BASES):
            if (hides := _hides(style)) is not None:
                hiding[name] = hides
                break
            style = by_id.get(_value(style, "{*}basedOn"), style)
    return hiding


def _is_hidden(run: Element, hiding: dict[str | None, bool]) -> bool:
    """By its own format; or else by its style and its paragraph's, which toggle each other."""
    if (hides := _hides(run)) is not None:
        return hides
    paragraph = next(run.iterancestors("{*}p"), run)
    styles = _value(run, "{*}rPr/{*}rStyle"), _value(paragraph, "{*}pPr/{*}pStyle")
    return hiding.get(styles[0], False) != hiding.get(styles[1], False)


def _hides(element: Element) -> bool | None:
    value = _value(element, "{*}rPr/{*}vanish")
    return None if value is None else value not in ("0", "false", "off")


def _value(element: Element, path: str, name: str = "val") -> str | None:
    """None if there is no element at the path."""
    if (found := element.find(path)) is None:
        return None
    return found.get(f"{{{etree.QName(found).namespace}}}{name}", "")


def _simplify(document: Element, hiding: dict[str | None, bool]) -> bool:
    """Empties hidden text and rewrites what mammoth would leave out. True if there was any."""
    may_hide = any(hiding.values()) or document.find(".//{*}vanish") is not None
    hidden = [run for run in document.iter("{*}r") if may_hide and _is_hidden(run, hiding)]
    for run in hidden:
        run[:] = run.findall("{*}fldChar")  # a field's start and end must stay paired
    equations, others = list(document.iter("{*}oMath")), list(document.iter(*_RENAMED))
    for equation in equations:
        latex = _latex(equation)
        equation.clear(keep_tail=True)
        equation.tag = f"{_WORD}r"
        etree.SubElement(equation, f"{_WORD}t").text = latex
    for element in others:
        element.tag = _RENAMED[str(element.tag)]
    etree.strip_tags(document, "{*}oMathPara")
    return bool(hidden or equations or others)


def _rewritten(archive: ZipFile, parts: dict[str, Element]) -> BytesIO:
    with ZipFile(file := BytesIO(), "w") as copy:
        for name in archive.namelist():
            if not name.startswith("word/media/"):
                content = etree.tostring(parts[name]) if name in parts else archive.read(name)
                copy.writestr(name, content)
    return file


def _latex(element: Element) -> str:
    name = etree.QName(element).localname
    if name == "naryPr":  # the sign of a sum or an integral
        return "".join(value for sign in element.iter("{*}chr") for value in sign.values()) or "∫"
    inner = (element.text or "") if name == "t" else "".join(map(_latex, element.iterchildren("*")))
    opening, closing = _AROUND.get(name, ("", ""))
    return f"{opening}{inner}{closing}" if inner else ""
