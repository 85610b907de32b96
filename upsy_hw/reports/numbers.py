"""Numbers and estimates as text."""

from upsy_hw.measures.estimate import Estimate


def number_text(value: float) -> str:
    """Three decimals, or three significant digits where that would hide a small value."""
    return f"{value:.3g}" if 1e-12 < abs(value) < 5e-4 else f"{value:z.3f}"


def estimate_text(found: Estimate | None) -> str:
    if found is None:
        return "–"
    value, low, high = map(number_text, (found["value"], found["low"], found["high"]))
    return f"{value} [{low}, {high}]"
