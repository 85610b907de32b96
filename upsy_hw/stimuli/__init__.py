"""The one renderer: descriptions of pictures and sounds become pixels and samples."""

from typing import TYPE_CHECKING

from upsy_hw.model.channels import Channels

if TYPE_CHECKING:
    from upsy_hw.stimuli.presentation import Presentation


def presentation_for(channels: Channels) -> "Presentation | None":
    """None if there is no screen or sound, so that such a session never loads the renderer."""
    if not (channels.screens or channels.sounds):
        return None
    from upsy_hw.stimuli.presentation import Presentation

    return Presentation(channels)
