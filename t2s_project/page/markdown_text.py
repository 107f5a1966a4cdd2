"""Text as Markdown that shows just that text. Only its formulas are left as they are."""

import re
from collections.abc import Iterable

from t2s_project.page.elements import squeeze

BREAK = "\x01"  # a line break, until its paragraph is put together
_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?=~)")
_LINE_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|-]))")
_PUNCTUATION = ".,:;?\"'“”：，。！？、「」（）"
_TICKS = re.compile(r"`+")
FORMULA = re.compile(
    r"\\\((?P<inline>.{1,2000}?)\\\)|\\\[(?P<display>.{1,2000}?)\\\]|\$\$(?P<double>[^$]{1,2000})\$\$"
    r"|\$(?=\S)(?P<single>[^$\n]{1,500})(?<=\S)\$(?!\d)"
    r"|(?P<whole>\\begin\{(?P<name>\w{1,20}\*?)\}.{1,4000}?\\end\{(?P=name)\})",
    re.S,
)
_LATEX = re.compile(r"\\[A-Za-z]|[\w})][_^][\w{\\(]|\w ?[=<>*+] ?\w")
_MARKUP_IN_FORMULA = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(\[])|`")
_MOST_FORMULAS = 200  # in one stretch of text; looking for the ends of more would be slow


def escape(text: str | None) -> str:
    r"""
    >>> print(escape(r"*Lift* is \(L_w = \frac{1}{2}\), at $5 or $6"))
    \*Lift\* is $L_w = \frac{1}{2}$, at $5 or $6
    """
    if not text:
        return ""
    pieces: list[str] = []
    done = 0
    has_formulas = 0 < text.count("$") + text.count("\\") < 20 * _MOST_FORMULAS
    for found in FORMULA.finditer(text) if has_formulas else ():
        latex = next(filter(None, found.groups()))
        if is_formula(found):
            sign = "$" if found["inline"] or found["single"] else "$$"
            pieces += _plain(text[done : found.start()]), formula(f"{sign}{latex.strip()}{sign}")
            done = found.end()
    return "".join([*pieces, _plain(text[done:])])


def is_formula(found: re.Match[str]) -> bool:
    """Brackets and single dollar signs have other uses too."""
    return bool(found["double"] or found["inline"] or _LATEX.search(found[0][1:]))


def joined(parts: Iterable[str]) -> str:
    """Marks of neighbours must not run together, or turn a link into a picture."""
    kept: list[str] = []
    for part in filter(None, parts):
        if kept and kept[-1][-1] == part[0] == "`":
            kept.append(" ")
        elif kept and kept[-1][-1] == "!" and part[0] == "[":
            kept[-1] = f"{kept[-1][:-1]}\\!"
        kept.append(part)
    return "".join(kept)


def marked(text: str, mark: str, before: str, after: str) -> str:
    """A mark between a letter and punctuation would not be read, so that punctuation stays out."""
    core = text.lstrip(_PUNCTUATION) if before.isalnum() else text
    opening = text[: len(text) - len(core)]
    inner = core.rstrip(_PUNCTUATION) if after.isalnum() else core
    return opening + wrap(inner, mark, mark) + core[len(inner) :]


def formula(latex: str) -> str:
    """Where it is not rendered, it must not turn into a tag or a link. LaTeX skips spaces."""
    return _MARKUP_IN_FORMULA.sub(lambda found: f"{found[0]} ".replace("` ", "'"), latex)


def paragraph(text: str) -> str:
    lines = filter(None, map(squeeze, text.split(BREAK)))
    return "  \n".join(_LINE_START.sub(r"\g<0>\\", line) for line in lines)


def one_line(text: str) -> str:
    return squeeze(text.replace(BREAK, " "))


def wrap(text: str, opening: str, closing: str) -> str:
    """Spaces and line breaks must stay outside the marks."""
    if not (core := text.strip(f" \t\r\n\xa0{BREAK}")):
        return text
    before, _, after = text.partition(core)
    return f"{before}{opening}{core}{closing}{after}"


def code_span(text: str) -> str:
    ticks = _ticks(text, 1)
    pad = " " * (len(ticks) > 1)
    return wrap(text.replace(BREAK, " "), ticks + pad, pad + ticks)


def fenced(code: str, language: str = "") -> str:
    fence = _ticks(code, 3)
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def destination(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29")


def _plain(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _ticks(code: str, least: int) -> str:
    return "`" * max(least, max(map(len, _TICKS.findall(code)), default=0) + 1)
