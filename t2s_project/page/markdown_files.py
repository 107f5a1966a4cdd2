"""A Markdown file as HTML, by markdown-it, with rules of our own where its rules drop text."""

import re
from html import escape

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from t2s_project.page.formulas import FORMULA, is_formula
from t2s_project.page.limits import MAX_BYTES

_DEEPEST = 60  # a list takes two levels. Past `maxNesting` markdown-it skips the rest of the file.
# Between two rules there may be text instead.
_FRONT_MATTER = re.compile(
    r"\A\s*--- *\n((?:#.*\n|\n){0,9}[\w-]+:.*\n(?:(?:[\w\"'.-]+ ?:|[ \t#\]}-]).*\n|\n){0,100}?)"
    r"(?:---|\.\.\.) *\n"
)
_FIELD = re.compile(r"(?m)^(title|date):(.*)")
# Left open, one of these would swallow the rest of the file.
_SWALLOWING = re.compile(
    r"(?i)<!--|-->|</?(textarea|title|script|style|select|template|button|svg|video|audio|iframe"
    r"|canvas|datalist|noembed|noframes|xmp|plaintext|math|rt|rp|sup|sub)(?=[\s/>])"
)


def to_html(markdown: str) -> str:
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    front = _FRONT_MATTER.match(markdown)
    fields = _FIELD.findall(front[1] if front else "")
    stated = {name: escape(value.strip().strip("\"'")) for name, value in fields}
    parser = MarkdownIt(options_update={"maxNesting": _DEEPEST + 4})
    parser.enable(["table", "strikethrough"])
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("blockquote", "plain", _keep_plain)
    parser.core.ruler.before("inline", "nesting", _limit_brackets)
    parser.inline.ruler.before("escape", "formula", _keep_formula)
    tokens = parser.parse(markdown[front.end() if front else 0 :])
    _limit_addresses(tokens)
    body = _without_open_ends(parser.renderer.render(tokens, parser.options, {}))
    title, date = stated.get("title", ""), stated.get("date", "")
    return f"<title>{title}</title><meta name='date' content='{date}'><main>{body}</main>"


def _without_open_ends(markup: str) -> str:
    """Such a tag that is not closed before the next of its kind becomes text."""
    unclosed: list[int] = []
    opened: dict[str, int] = {}
    for found in _SWALLOWING.finditer(markup):
        name, is_start = (found[1] or "").lower(), not found[0].startswith(("</", "-"))
        if (before := opened.pop(name, None)) is not None and is_start:
            unclosed.append(before)
        if is_start:
            opened[name] = found.start()
    cuts = sorted([*unclosed, *opened.values()])
    return "&lt;".join(markup[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, None], strict=True))


def _limit_addresses(tokens: list[Token]) -> None:
    """A reference repeats its address and title at each use."""
    room = MAX_BYTES // 2
    for child in (child for token in tokens for child in token.children or () if child.attrs):
        child.attrs.pop("title", None)
        room -= len(str(child.attrs.get("href") or child.attrs.get("src")))
        if room < 0:
            child.attrs = {}


def _limit_brackets(state: StateCore) -> None:
    """Within a line the limit costs no text, and each level of open brackets costs time."""
    state.md.options["maxNesting"] = 8


def _keep_plain(state: rules_block.StateBlock, start: int, end: int, silent: bool) -> bool:
    """What is nested too deep, and a footnote, which would be taken for a link's address."""
    is_note = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    if not is_note and state.level < _DEEPEST:
        return False
    rules_block.paragraph(state, start, end, silent)
    state.tokens[-2].content += "\n"  # in a tight list, nothing else parts it from the next
    return True


def _table(state: rules_block.StateBlock, start: int, end: int, silent: bool) -> bool:
    """A row has the cells that are written, be they more or fewer than the header's."""
    if not (is_table := rules_block.table(state, start, end, True)) or silent:
        return is_table
    outer, state.parentType = state.parentType, "table"
    enders, line = state.md.block.ruler.getRules("blockquote"), start + 2
    while line < end and not (state.isEmpty(line) or state.is_code_block(line)):
        if state.sCount[line] < state.blkIndent or any(e(state, line, end, True) for e in enders):
            break
        line += 1
    state.push("table_open", "table", 1)
    for row in (start, *range(start + 2, line)):
        state.push("tr_open", "tr", 1)
        cells = escapedSplit(getLine(state, row).strip().removeprefix("|"))
        for cell in cells if cells[-1] else cells[:-1]:
            state.push("td_open", "td", 1)
            state.push("inline", "", 0).content = cell.strip()
            state.push("td_close", "td", -1)
        state.push("tr_close", "tr", -1)
    state.push("table_close", "table", -1)
    state.line, state.parentType = line, outer
    return True


def _keep_formula(state: StateInline, silent: bool) -> bool:
    """Its backslashes and asterisks are not Markdown's."""
    if not ((found := FORMULA.match(state.src, state.pos, state.posMax)) and is_formula(found)):
        return False
    state.pending += "" if silent else found[0]
    state.pos = found.end()
    return True
