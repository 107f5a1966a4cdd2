"""Link priority: the evidence for a link, and what that evidence has proved worth."""
