"""Remove licence notices, which an item shares with countless other files."""

import re

_NOTICE_STARTS = r"""
    copyright (?:c )?\d{4}|copyright c\b|spdx license identifier|licensed (?:under|to the)|is free software
    |permission is hereby granted|redistribution and use in source|use of this source code is governed
    |this source code (?:form is subject|is licensed)
"""
_NOTICE_ENDS = r"""
    under the license|with the license|license 2 0|in the software|such damage|of this source tree
    |for more details|org licenses|021\d\d \d{4} usa|rights reserved|mpl 2 0|following conditions(?: are met)?
    |any later version|without restriction|license for details|of the software|license file
"""
_NOTICE = re.compile(
    "(?:{}).{{0,2000}}(?:{})".format(
        *("".join(map(str.strip, phrases.splitlines())).replace(" ", r"\W{1,40}")
          for phrases in (_NOTICE_STARTS, _NOTICE_ENDS))
    ),
    re.IGNORECASE | re.DOTALL,
)  # fmt: skip
_LEGAL_WORDS = ("icens", "ICENS", "opyright", "hereby", "edistribution")


def without_notices(text: str) -> list[str]:
    """Split a text around its licence notices, and drop those."""
    return _NOTICE.split(text) if any(word in text for word in _LEGAL_WORDS) else [text]
