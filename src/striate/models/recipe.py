"""The part of a zoo entry that decides a model's activations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from striate.models.sources import Source, source_of


@dataclass(frozen=True, kw_only=True)
class Recipe:
    source: str
    id: str
    args: dict[str, Any] = field(default_factory=dict)
    weights: str | None = None
    state_key: str | None = None
    pretrained: bool = True
    seed: int = 0
    layers: list[str] | None = None
    size: int | None = None
    mean: list[float] | float | None = None
    std: list[float] | float | None = None
    degrees: float | None = None
    pool: int | str | None = None
    grid: dict[str, list[Any]] | None = None
    stimuli: list[str] | str | None = None
    function: Callable[..., Any] | None = None  # given in Python, in place of the one of `id`

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Self:
        return cls(**{each.name: entry[each.name] for each in fields(cls) if each.name in entry})

    @property
    def maker(self) -> str:
        """What builds the network, for messages."""
        return self.id.rpartition(":")[2] if self.function else self.id

    @property
    def url(self) -> str | None:
        is_url = self.weights and self.weights.lower().startswith(("http://", "https://"))
        return self.weights if is_url and self.pretrained else None

    @property
    def weights_file(self) -> Path | None:
        is_file = self.weights and self.pretrained and not self.url
        return Path(str(self.weights)).expanduser() if is_file else None

    @property
    def has_degrees(self) -> bool:
        """Whether it, or some setting of its grid, may state its input's visual angle."""
        return bool(self.degrees) or self.varies_degrees

    @property
    def varies_degrees(self) -> bool:
        return not {"degrees", "entry.degrees"}.isdisjoint(self.grid or {})

    @property
    def origin(self) -> Source:
        """The facts that follow from `source` and `id`."""
        return source_of(vars(self))
