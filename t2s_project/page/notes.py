"""Dates within a line, and the notes that a site may print above or under its pages' text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from t2s_project.page.layout import TextRun

_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WRITTEN = re.compile(
    rf"\b(?:{_MONTH} \d\d?(?:st|nd|rd|th)?,? |\d\d?(?:st|nd|rd|th|\.)?[ -](?:of )?{_MONTH},?[ -]"
    r"|\d\d?[./-]\d\d?[./-])\d{4}\b|\b\d{4}-\d\d-\d\d\b",
    re.I,
)
_YEAR = re.compile(r"\d{4}")
_SECONDS = re.compile(r"\d:\d\d:\d\d")
_FIGURES = re.compile(r"(?i)\d+|\b(?:mon|tue|wed|thu|fri|sat|sun)\w*|\b[ap]m\b")
_STAMP_NAME = re.compile(r"(?i)updated|modified|last.?(?:mod|updat|edit)|revision")
_PARAGRAPHS = frozenset(["p", "div", "address", "center", "td", "body"])
_SENTENCE, _STAMP, _NOTE = 60, 120, 400  # characters


def written_date(text: str) -> re.Match[str] | None:
    return _WRITTEN.search(text) if _YEAR.search(text) else None  # the quicker test first


def is_set_in(run: TextRun, *tags: str) -> bool:
    """Whether all of a line is in an element such as `i` or `small`."""
    box = run.element
    for part in (box[0], box[-1]) if len(box) else ():
        if part.tag in tags:
            text = " ".join("".join(part.itertext()).split())
            if len(text) >= 0.9 * len(run.text) and text[:20] in run.text:
                return True
    return False


def as_note(run: TextRun, *, is_closing: bool) -> str:
    """What a line has in common with its repeats if it is set as a note; else nothing.

    That is a sentence in italics or small print. At the end it may also be one with several links,
    or a time stamp, whose date differs from page to page.
    """
    text = run.text
    if len(text) > _NOTE or run.tag not in _PARAGRAPHS:
        return ""
    if is_closing and len(text) <= _STAMP and (date := written_date(text)) and _is_stamp(run):
        return _FIGURES.sub("", text.replace(date[0], "")).strip()
    if len(text) < _SENTENCE:
        return ""
    leads_on = is_closing and run.linked and len(run.element.findall("a")) > 1
    return text if leads_on or is_set_in(run, "i", "em", "small") else ""


def _is_stamp(run: TextRun) -> bool:
    """Italics alone do not show it: a deadline is set so too."""
    box = run.element
    if _SECONDS.search(run.text) or run.tag == "address" or is_set_in(run, "small", "font"):
        return True
    is_ruled_off = getattr(box.getprevious(), "tag", "") == "hr"
    return is_ruled_off or bool(_STAMP_NAME.search(f"{box.get('class')} {box.get('id')}"[:_NOTE]))
