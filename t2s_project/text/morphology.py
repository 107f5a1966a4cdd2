"""English inflection: from a word on a page to the lemmas that it may be a form of."""

# WordNet's detachment rules, by last letter: suffix, replacement, parts of speech. Comparatives
# are left out: an unknown word in -er is far more often a name than an adjective.
_RULES = {
    "s": (
        ("s", "", "nv"),
        ("ies", "y", "nv"),
        *((end + "es", end, "nv") for end in ("s", "x", "z", "ch", "sh", "o")),
    ),
    "d": (("ed", "e", "v"), ("ed", "", "v")),
    "g": (("ing", "e", "v"), ("ing", "", "v")),
    "n": (("men", "man", "n"),),
}


def base_forms(word: str) -> list[tuple[str, str]]:
    """Lemmas to look up for a regular form, each with the parts of speech that it must have.

    >>> base_forms("flies")
    [('flie', 'nv'), ('fly', 'nv')]
    """
    if not word.endswith(("s", "ed", "ing", "men")) or word.endswith("ss"):
        return []
    return [
        (word[: -len(suffix)] + replacement, parts)
        for suffix, replacement, parts in _RULES[word[-1]]
        if word.endswith(suffix) and len(word) > len(suffix) + (not replacement)
    ]
