"""Where a result came from."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kgneg.version import __version__


@dataclass(frozen=True)
class Origin:
    """One source of facts."""

    name: str
    stem: str
    sha256: str
    path: Path | None = None
    """Kept so that no output overwrites it. It is never published."""


@dataclass(frozen=True)
class Run:
    origins: list[Origin]
    method: dict[str, Any]
    """The settings that can change a negation's rank or scores."""
    scope: dict[str, Any]
    """The settings that only choose which negations to show."""

    @property
    def settings(self) -> str:
        return _json(self.method | self.scope)

    @property
    def method_id(self) -> str:
        return _digest(self.method)

    @property
    def id(self) -> str:
        return _digest([__version__, [origin.sha256 for origin in self.origins], self.settings])


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)


def _digest(value: object) -> str:
    return hashlib.sha256(_json(value).encode()).hexdigest()[:16]
