"""Everything that workers share through Redis."""
