"""The agent `search`, as version 0.1.0 pickled it."""

from typing import Any

from counterplay.agents.holdem.resolving import agent


class Search(agent.Search):
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_traversals" in state:
            self._effort = agent.Effort(traversals=vars(self).pop("_traversals"))
