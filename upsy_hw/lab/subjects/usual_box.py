"""The box that a subject works in, which a session takes unless it is told another."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from upsy_hw.hardware.rigfile import DEFAULT_RIG, RigFile, same_rig
from upsy_hw.lab.subjects.history import History
from upsy_hw.lab.subjects.profile import Subject, load_subject, subject_names
from upsy_hw.model.errors import InputError


class UsualBox(Struct):
    rig: str | None = None
    port: str | None = None
    via: str | list[str] = []
    """The interfaces that the port was given for."""

    def follow(self, options: dict[str, Any], directory: Path) -> None:
        if rig := options.get("rig"):
            rig = str(directory / rig) if (directory / rig).is_file() else rig
            if not same_rig(rig, self.rig or DEFAULT_RIG):
                self.port = None
            self.rig = rig
        if port := options.get("port"):
            self.port, self.via = port, options.get("via", [])


def usual_box(subject: Subject) -> UsualBox:
    """The one in the subject's file, or else the one that its sessions last named."""
    box = UsualBox()
    if subject.session.keys() & {"rig", "port"}:
        box.follow(subject.session, Path())
    else:
        for past in History(subject).sessions:
            box.follow(past.began.options, Path(past.began.directory))
    return box


def subjects_in(rig_file: RigFile) -> list[Subject]:
    """One whose files cannot be read is left out, as it can have no session either."""
    found = []
    for name in subject_names():
        with suppress(InputError):
            rig = usual_box(subject := load_subject(name)).rig
            if rig and same_rig(rig, str(rig_file.path)):
                found.append(subject)
    return found
