"""The games, and the faces that show any game with all its seats."""
