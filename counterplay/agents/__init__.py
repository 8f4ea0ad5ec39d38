"""Reference agents, and adapters for those of users."""
