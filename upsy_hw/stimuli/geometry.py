"""Sizes and places in a window's pixels."""

from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Place
from upsy_hw.model.stimuli import Surface


def length_px(surface: Surface, share: float, degrees: float | None = None) -> float:
    """Degrees are those at the point nearest the eye, where the rig file measures them."""
    if degrees is None:
        return share * min(surface.width_px, surface.height_px)
    if surface.px_per_degree is None:
        raise InputError(
            "A picture has a size in degrees of visual angle, but the screen's distance is not "
            "known. Name a rig whose screens have distance_mm, such as --rig screen, or give the "
            "size as a share of the window."
        )
    return degrees * surface.px_per_degree


def place_px(surface: Surface, at: Place) -> tuple[float, float]:
    return at[0] * surface.width_px, at[1] * surface.height_px
