"""Which language a query is in."""

from t2s_project.errors import InputError


def check_language(code: str) -> str:
    language = code.strip().lower().replace("_", "-").partition("-")[0]
    if len(language) != 2 or not language.isalpha():
        raise InputError(
            f"Unknown language {code!r}: give an ISO 639-1 code, such as en, es or zh."
        )
    return language


def query_language(query: str) -> str:
    if query.isascii():
        return "en"
    import py3langid

    return str(py3langid.classify(query)[0])
