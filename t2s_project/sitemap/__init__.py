"""The hierarchy of a site, inferred from its pages. Nothing here fetches or stores."""
