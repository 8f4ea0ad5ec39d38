"""The agents that `ppo`, `mmd`, `nfsp` and `psro` train, and their files."""
