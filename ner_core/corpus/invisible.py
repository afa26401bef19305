"""Characters that take no room and are no white space: controls, format marks, variation selectors, half emoji."""

import re

# For use inside [...]. Spelled out because searching Unicode's tables would take longer than a short run.
INVISIBLE_RANGES = (
    r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\ufff9-\ufffb"
    r"\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0001\U000e0020-\U000e007f\U000e0100-\U000e01ef"
)
INVISIBLE = re.compile(f"[{INVISIBLE_RANGES}]")
VISIBLE = re.compile(rf"[^\s{INVISIBLE_RANGES}]")
