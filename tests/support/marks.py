"""Fingerprints of made-up pages."""

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.document import Document
from t2s_project.text.fingerprints import fingerprint

_ANALYZER = Analyzer()


def mark_of(url, text, title="", language=""):
    document = Document(url=url, title=title, text=text, language=language)
    return fingerprint(document, _ANALYZER.page_terms(document))
