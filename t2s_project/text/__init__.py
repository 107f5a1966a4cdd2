"""Tokens, stems, languages, the lexicon and word vectors."""
