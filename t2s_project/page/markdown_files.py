"""A Markdown file as HTML, by markdown-it."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from t2s_project.page.limits import MAX_TEXT_LENGTH
from t2s_project.page.markdown_text import FORMULA, is_formula

_FRONT_MATTER = re.compile(r"\A\s*--- *\n((?:.*\n){1,100}?)(?:---|\.\.\.) *\n")
_FIELD = re.compile(r"""(?m)^(title|date): *["']?(.*?)["']? *$""")
# Left open, one of these would swallow the rest of the file.
_SWALLOWING = "textarea title script style select template button svg video audio iframe".split()


def to_html(markdown: str) -> str:
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    front = _FRONT_MATTER.match(markdown)
    stated = {name: escape(value) for name, value in _FIELD.findall(front[1] if front else "")}
    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "formula", _keep_formula)
    body = parser.render(markdown[front.end() if front else 0 : 2 * MAX_TEXT_LENGTH])
    for tag in _SWALLOWING:
        if body.count(f"<{tag}") > body.count(f"</{tag}"):
            body = body.replace(f"<{tag}", f"&lt;{tag}")
    title, date = stated.get("title", ""), stated.get("date", "")
    return f"<title>{title}</title><meta name='date' content='{date}'><main>{body}</main>"


def _keep_formula(state: StateInline, silent: bool) -> bool:
    """Its backslashes and asterisks are not Markdown's."""
    if not ((found := FORMULA.match(state.src, state.pos, state.posMax)) and is_formula(found)):
        return False
    state.pending += "" if silent else found[0]
    state.pos = found.end()
    return True
