"""The files that training writes, as both agents and learners read them."""

from dataclasses import asdict
from typing import Any

from counterplay.core import storage
from counterplay.support.files import PathLike
from counterplay.support.options import built


def stored_settings(path: PathLike, learner: str, kind: str, settings: type) -> dict[str, Any]:
    """The settings that a file was trained under, checked against the learner's dataclass."""
    header = storage.header_of(path)
    stored = header["info"].get("settings")
    trained_by = header["info"].get("learner", learner)  # said where several share a kind
    if (header["kind"], trained_by) != (kind, learner) or not isinstance(stored, dict):
        raise ValueError(f"{path} is not a checkpoint of {learner}")
    try:
        return asdict(built(learner.lower(), settings, stored))
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
