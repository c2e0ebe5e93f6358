"""The settings of the leak check, which the builder and the gate share."""

from dataclasses import dataclass
from typing import Self

from mixkit.config.settings import Settings, TokenizerName, override


@dataclass(frozen=True)
class LeakSettings(Settings):
    """How eval items are looked for."""

    reworded: bool = True
    """Look for rewordings as well as copies."""
    reworded_model: TokenizerName | None = None
    """An ONNX embedding model that confirms looser ones: a folder, or a name on the Hub."""

    def overridden(self, reworded: bool | None, reworded_model: str | None) -> Self:
        """Apply the choices of one call, where None is no choice. Naming a model turns the search on."""
        reworded = True if reworded is None and reworded_model else reworded
        return override(self, reworded=reworded, reworded_model=reworded_model)
