"""Numbers in their usual spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

_WRITTEN = re.compile(r"(\d[\d,.'\u00a0\u202f ]*)([A-Za-z]*)")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_SCALES |= {"t": 1e12, "trillion": 1e12}
_SPACERS = str.maketrans("", "", "'\u00a0\u202f ")
# Dates and times are taken whole, since their parts are no quantities.
_IN_TEXT = re.compile(
    r"[0-9](?:[0-9]{3}-\d\d-\d\d|[0-9]?:\d\d(?::\d\d)?|[0-9]{0,2}(?: \d{3})+,\d\d"
    r"|(?:[0-9,.']{0,24}[0-9])?(?:e[+-]?\d\d?\b|(?:k|m|bn?| thousand| [mb]illion| trillion)\b)?)"
)


class Quantity(Struct, frozen=True, gc=False):
    value: float
    unit: float  # What its last digit is worth, which says how far it may have been rounded.

    @property
    def tolerance(self) -> float:
        return self.unit * 0.51


@lru_cache(maxsize=256)
def quantities(text: str) -> list[Quantity]:
    """What a written number may mean: 1.200 is one thing in London and another in Berlin."""
    written = _WRITTEN.search(text)
    if not written:
        return []
    digits, scale = written[1].translate(_SPACERS).rstrip(".,"), _SCALES.get(written[2].lower(), 1)
    found = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        groups = whole.split(comma)
        grouped = len(groups) == 1 or (len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:]))
        if grouped and point not in fraction and comma not in fraction:
            quantity = Quantity(float(f"{''.join(groups)}.{fraction}") * scale, scale / 10 ** len(fraction))
            found += [quantity] if quantity not in found else []
    return found


def numbers_in(text: str) -> Iterator[float]:
    for written in dict.fromkeys(_IN_TEXT.findall(text)):
        try:
            yield float(written)
        except ValueError:
            if "-" in written or ":" in written:
                continue
            parts = [quantity.value for quantity in quantities(written)]
            yield from parts
            if "," in written and not written[-1].isalpha():  # Also a row of comma-separated values.
                yield from (quantity.value for part in written.split(",") for quantity in quantities(part)[:1])
