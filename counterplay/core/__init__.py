"""What every game, face and agent builds on: the contracts, specs, kernels and storage."""
