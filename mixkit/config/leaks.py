"""The settings of the leak check, which the builder and the gate share."""

from dataclasses import dataclass

from mixkit.config.settings import Settings, TokenizerName


@dataclass(frozen=True)
class LeakSettings(Settings):
    reworded: bool = True
    """Whether to look for items that were put in other words, besides copies."""
    reworded_model: TokenizerName | None = None
    """An embedding model that confirms weaker rewordings: a folder, or a name on the Hugging Face Hub."""
