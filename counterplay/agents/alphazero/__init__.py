"""AlphaZero, for games with turns and with simultaneous moves."""
