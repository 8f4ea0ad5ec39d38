"""What a release promises to keep: its API, its games' behaviour, and its stored files."""
