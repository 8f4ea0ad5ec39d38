"""The PettingZoo faces and the batched env, each written once for all games."""
