"""Text formats and protocols of the outside world."""
