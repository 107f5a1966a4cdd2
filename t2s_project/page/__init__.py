"""Pure parsing: a response becomes blocks of text, links and metadata."""
