"""The topic: what the user said, widened into terms, and how well a page fits it."""
