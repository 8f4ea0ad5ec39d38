"""`PolicyNetwork`: an agent that plays the softmax of a torch module's outputs, its *logits*."""

import copy
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from counterplay.agents.alphazero import networks
from counterplay.agents.alphazero.files import OWN_NETWORK, PREFIX
from counterplay.agents.alphazero.torch_brain import arrays_of, fill
from counterplay.agents.cfr.deep import dense_network
from counterplay.core import storage
from counterplay.core.agent import Agent, checked_batch
from counterplay.core.game import Game
from counterplay.kernels.hashing import distinct_rows
from counterplay.kernels.jit import Array
from counterplay.support.files import PathLike
from counterplay.support.names import resolved
from counterplay.support.options import Range

KIND = "policy network"
Width = Annotated[int, Range(4, 4096)]
Blocks = Annotated[int, Range(0, 100)]
_ILLEGAL_LOGIT = -1e9
_FIRST_SCALE = 0.01  # of the last layer, so that a new policy is nearly uniform


class Design(NamedTuple):
    """The settings that say which network it is."""

    network: Any
    width: int
    blocks: int

    @classmethod
    def in_file(cls, info: storage.Parts, own: Any = None) -> "Design":
        """`own` is the user's module, if it was trained with one."""
        network = info.value("network", str)
        if own is None and not networks.is_design(network):
            network = OWN_NETWORK  # since a file must not choose code to run
        return cls(own or network, info.value("width", Width), info.value("blocks", Blocks))

    def stored(self) -> dict[str, Any]:
        network = self.network if networks.is_design(self.network) else OWN_NETWORK
        return self._replace(network=network)._asdict()

    def built(self, game: Game) -> nn.Module:
        """A new module, from torch's own dice. It is always in evaluation mode."""
        network = resolved(self.network)
        if network == OWN_NETWORK:
            raise ValueError("its network is your own, so give that again as the option network")
        if network == "mlp":
            return new_mlp(game, self.width, game.num_actions)
        if isinstance(network, str):
            return networks.build(game, network, self.width // 4, self.blocks)
        module = copy.deepcopy(network) if isinstance(network, nn.Module) else network(game)
        _check_outputs(game, module.cpu().eval())
        return module


def new_mlp(game: Game, width: int, outputs: int) -> nn.Module:
    module = dense_network(game, width, seed=int(torch.randint(2**62, ())), outputs=outputs)
    with torch.no_grad():
        for parameter in module[-1].parameters():
            parameter.mul_(_FIRST_SCALE)
    return module


@torch.no_grad()
def _check_outputs(game: Game, module: nn.Module) -> None:
    wanted = (
        f"for 2 observations of shape {game.observation_shape}, a network must return logits of "
        f"shape (2, {game.num_actions}), or those and values of shape (2,)"
    )
    try:
        logits, values = outputs_of(module, torch.zeros(2, *game.observation_shape))
    except (RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{wanted}; it failed: {error}") from error
    if logits.shape != (2, game.num_actions) or (values is not None and len(values) != 2):
        raise ValueError(f"{wanted}; its logits have the shape {tuple(logits.shape)}")


def outputs_of(module: nn.Module, observations: Tensor) -> tuple[Tensor, Tensor | None]:
    """Its logits, and its values if it has any."""
    outputs = module(observations)
    if isinstance(outputs, Tensor):
        return outputs, None
    logits, values = outputs
    return logits, values.ravel()


def legal_only(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(masks == 0, _ILLEGAL_LOGIT)


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


class PolicyNetwork(Agent):
    """The agent that `ppo`, `mmd` and `nfsp` return.

    Attributes:
        network: Its torch module, from observations to logits.

    Example:
        >>> agent = cp.train("kuhn", "ppo", out="ppo-run", rounds=1, updates=1, games=64)
        >>> agent.network[-1].out_features
        2
    """

    def __init__(self, game: Game, network: nn.Module, design: Design) -> None:
        super().__init__(game)
        self.network = network
        self._design = design

    @torch.no_grad()
    def policy_batch(self, observations: Array, masks: Array) -> Array:
        """In a small game most rows are repeats, and the network sees each only once."""
        observations, masks = checked_batch(self.game, observations, masks)
        firsts, groups = distinct_rows(observations, masks)
        device = device_of(self.network)
        logits, _ = outputs_of(self.network, torch.from_numpy(observations[firsts]).to(device))
        legal = legal_only(logits.cpu(), torch.from_numpy(masks[firsts]))
        return self._policies(legal, masks[firsts]).take(groups, axis=0)

    def _policies(self, logits: Tensor, masks: Array) -> Array:
        return logits.double().softmax(dim=1).numpy()

    def arrays(self) -> dict[str, Array]:
        return {PREFIX + name: array for name, array in arrays_of(self.network).items()}

    def save(self, path: PathLike) -> None:
        """Write a file that `cp.agent` opens.

        Args:
            path: The file to write.

        Returns:
            None.

        Example:
            >>> agent = cp.train("kuhn", "ppo", out="saved-run", rounds=1, updates=1, games=64)
            >>> agent.save("ppo.safetensors")
        """
        storage.save(path, KIND, self.game, self.arrays(), self._design.stored())

    @classmethod
    def from_arrays(cls, game: Game, design: Design, arrays: storage.Parts) -> "PolicyNetwork":
        with torch.random.fork_rng(devices=[]):
            module = design.built(game)
        fill(module, arrays.below(PREFIX), arrays.path)
        if not all(np.isfinite(array).all() for array in arrays_of(module).values()):
            raise arrays.damaged("its weights are not finite")
        return cls(game, module, design)


def load(game: Game, path: PathLike, network: Any = None) -> PolicyNetwork:
    """The agent in a file. One with a module of the user's needs that again as `network`."""
    arrays, info = storage.load(path, KIND, game)
    return PolicyNetwork.from_arrays(game, Design.in_file(info, network), arrays)
