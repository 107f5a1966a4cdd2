"""Pure scoring: the topic, page relevance, link priority and filing."""
