"""Count and score windows of each domain. `counter` is imported by name, since it loads numba."""

from mixkit.anchors.measurement import measure
from mixkit.anchors.results import AnchorProtocol, Anchors, DomainAnchor, Figures, Mode, Window, load_saved

__all__ = ["AnchorProtocol", "Anchors", "DomainAnchor", "Figures", "Mode", "Window", "load_saved", "measure"]
