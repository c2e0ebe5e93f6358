"""Write numbers and YAML that every trainer's parser reads alike."""

import json
import re
from typing import Any

_PLAIN_KEY = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][a-z_]*")


def decimal(number: float) -> str:
    """Write a number without an exponent: YAML 1.1 reads `1e-05` as a string."""
    return re.sub(r"(?<=\d)0+$", "", f"{number:.15f}")


def to_yaml(value: Any, indent: str = "") -> str:
    """Write block-style YAML, quoted so that a domain called `no` or `2024` stays a name."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = (
            (key if _PLAIN_KEY.fullmatch(key) else to_yaml(key))
            + (f":\n{inner}" if isinstance(item, dict | list) else ": ")
            + to_yaml(item, inner)
            for key, item in value.items()
        )
        return f"\n{indent}".join(lines)
    if isinstance(value, list):
        return f"\n{indent}".join(f"- {to_yaml(item, inner)}" for item in value)
    return decimal(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
