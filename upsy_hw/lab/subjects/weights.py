"""A subject's weights, as people type them."""

import re

from upsy_hw.model.errors import InputError


def parse_weight(text: str) -> float:
    """Grams. A comma before three digits could be either separator, and is refused."""
    typed = re.fullmatch(r"(\d{1,9}(?:\.\d+|,\d{1,2})?)\s*(g|kg)?", text.strip().lower())
    grams = float(typed[1].replace(",", ".")) * (1000 if typed[2] == "kg" else 1) if typed else 0
    if not grams:
        raise InputError(f'"{text}" is not a weight. Write grams or kilograms, as 412.5 or 1.2kg.')
    return round(grams, 6)
