"""Formulas as LaTeX, and raised or lowered text on one line."""

import re

from t2s_project.page.tree import Element

_RAISED = str.maketrans("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_SMALL = re.compile(r"[0-9+\-−–=()]+")
_ON_THE_LINE = re.compile(r"st|nd|rd|th|i?[eè]r?[em]?e?s?|\W+|\[.*\]|", re.S)
_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.S)
_DELIMITED = re.compile(r"(\$\$?|\\[(\[])(.*?)(?:\$\$?|\\[)\]])")
FORMULA = re.compile(
    r"\\\((?P<inline>.{1,2000}?)\\\)|\\\[(?P<display>.{1,2000}?)\\\]|\$\$(?P<double>[^$]{1,2000})\$\$"
    r"|\$(?=\S)(?P<single>[^$\n]{1,500})(?<=\S)\$(?!\d)"
    r"|(?P<whole>\\begin\{(?P<name>\w{1,20}\*?)\}.{1,4000}?\\end\{(?P=name)\})",
    re.S,
)
_LATEX = re.compile(r"\\[A-Za-z]|[\w})][_^][\w{\\(]|\w ?[=<>*+] ?\w")
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
# By the number of their children.
_SCHEMATA = {
    ("msup", 2): "{0}^{{{1}}}",
    ("msub", 2): "{0}_{{{1}}}",
    ("msubsup", 3): "{0}_{{{1}}}^{{{2}}}",
    ("munder", 2): "{0}_{{{1}}}",
    ("munderover", 3): "{0}_{{{1}}}^{{{2}}}",
    ("mover", 2): r"\overset{{{1}}}{{{0}}}",
    ("mfrac", 2): r"\frac{{{0}}}{{{1}}}",
    ("mroot", 2): r"\sqrt[{1}]{{{0}}}",
}
_SEQUENCES = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ", ", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}


def shifted(text: str, tag: str) -> str:
    """The text of a `sup` or `sub`.

    >>> [shifted(t, "sup") for t in ("−5", "n+k", "th", "[2]")], shifted("max", "sub")
    (['⁻⁵', '^(n+k)', 'th', '[2]'], '_(max)')
    """
    is_raised = tag == "sup"
    if _SMALL.fullmatch(text) or (is_raised and text == "n"):
        return text.translate(_RAISED if is_raised else _LOWERED)
    if not text or (is_raised and _ON_THE_LINE.fullmatch(text)):
        return text
    return ("^" if is_raised else "_") + (text if len(text) == 1 else f"({text})")


def is_formula(found: re.Match[str]) -> bool:
    """Brackets and single dollar signs have other uses too."""
    return bool(found["double"] or found["inline"] or _LATEX.search(found[0][1:]))


def delimited(latex: str, is_display: bool) -> str:
    """Between dollar signs, on one line."""
    latex = " ".join(latex.split())
    if styled := _STYLE.fullmatch(latex):
        latex = styled[1].strip()
    if given := _DELIMITED.fullmatch(latex):
        latex, is_display = given[2].strip(), is_display or given[1] in ("$$", r"\[")
    if not latex:
        return ""
    return f"$${latex}$$" if is_display else f"${latex}$"


def latex_of(math: Element) -> str:
    """A MathML formula: as its author wrote it, or else put together from its elements."""
    for note in math.iter("annotation"):
        if "tex" in note.get("encoding", "").lower().replace("text", "") and note.text:
            return note.text
    return math.get("alttext") or math.get("data-latex") or _linear(math)


def _linear(element: Element) -> str:
    tag = str(element.tag).rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_linear(child) + (child.tail or "").rstrip() for child in element]
    if schema := _SCHEMATA.get((tag, len(parts))):
        is_compound = len(element[0]) > 1 and schema.startswith("{0}")
        return schema.format(f"{{{parts[0]}}}" if is_compound else parts[0], *parts[1:])
    opening, between, closing = _SEQUENCES.get(tag, ("", "", ""))
    own = (element.text or "").translate(_INVISIBLE).strip()
    own = f" {own} " if own.isalpha() and len(own) > 1 else own
    return opening + own + between.join(parts) + closing
