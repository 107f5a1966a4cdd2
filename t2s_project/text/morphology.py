"""English inflection: from a word on a page to the lemmas that it may be a form of."""

# WordNet's detachment rules, by last letter: suffix, replacement, parts of speech. An unknown word
# in -er is far more often a name than an adjective, so the lexicon lists the comparatives.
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


def regular_forms(lemma: str) -> list[str]:
    """The words that `base_forms` leads back to the lemma, whether or not they exist."""
    return [
        lemma.removesuffix(replacement) + suffix
        for rules in _RULES.values()
        for suffix, replacement, _ in rules
        if lemma.endswith(replacement)
    ]
