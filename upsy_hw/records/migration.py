"""Records of format 1, given on loading what later ones say for themselves.

Their tasks declared no traits, so here alone a task is known by its name. The traits are those
of the classes as they were then, and do not follow later changes to them.
"""

from collections.abc import Iterable
from typing import Any

from msgspec import structs

from upsy_hw.config.secrets import settings_without_secrets, spec_without_secrets, without_secrets
from upsy_hw.model.events import Onset, Pressed, Show
from upsy_hw.model.record import InterfaceInfo, ItemEnded, ItemStarted, Manifest, SubjectInfo
from upsy_hw.model.traits import Traits


def migrate(manifest: Manifest) -> Manifest:
    """The manifest as it would be written today, but for `format`, which stays as stored."""
    if manifest.format > 1:
        return manifest
    procedure = manifest.procedure
    return structs.replace(
        manifest,
        task=structs.replace(manifest.task, settings=_settings(manifest), traits=_traits(manifest)),
        subjects=list(map(_without_key, manifest.subjects)),
        interfaces=list(map(_without_password, manifest.interfaces)),
        procedure=structs.replace(procedure, settings=settings_without_secrets(procedure.settings)),
    )


def lacks_latencies(manifest: Manifest) -> bool:
    """Whether an item may have had several answers, of which only the mean latency was kept."""
    is_one_choice = manifest.task.traits.chance is not None or "import" in manifest.origin
    return manifest.format == 1 and not is_one_choice


def restore_latencies(entries: Iterable[object]) -> None:
    """Give each outcome its answers' latencies, if the presses of lit buttons have its mean."""
    latencies_ns: list[int] = []
    shown: Show | None = None
    onset_ns: int | None = None
    for entry in entries:
        match entry:
            case ItemStarted():
                latencies_ns = []
            case Show(seat=0):
                shown, onset_ns = entry, None
            case Onset(seat=0) if shown and entry.frame == shown.frame:
                onset_ns = entry.time_ns
            case Pressed(seat=0) if shown and onset_ns is not None and entry.button in shown.lit:
                latencies_ns.append(entry.time_ns - onset_ns)
                shown = None
            case ItemEnded() if len(latencies_ns) > 1:
                if sum(latencies_ns) // len(latencies_ns) == entry.latency_ns:
                    entry.latencies_ns = tuple(latencies_ns)


def _without_key(subject: SubjectInfo) -> SubjectInfo:
    """An agent was kept with all its settings, and a subject or group may be named after it."""
    fields = structs.asdict(subject)
    for spec in filter(None, (subject.agent, subject.adviser)):
        shown = spec_without_secrets(spec)
        fields = {k: v.replace(spec, shown) if type(v) is str else v for k, v in fields.items()}
    return SubjectInfo(**fields)


def _without_password(interface: InterfaceInfo) -> InterfaceInfo:
    """A network camera's address was kept with its query, where some take a password."""
    interface = structs.replace(interface, options=settings_without_secrets(interface.options))
    source = interface.source
    if source is None or not isinstance(camera := source.details.get("camera"), dict):
        return interface
    if not isinstance(address := camera.get("source"), str):
        return interface
    details = source.details | {"camera": camera | {"source": without_secrets(address)}}
    return structs.replace(interface, source=structs.replace(source, details=details))


def _settings(manifest: Manifest) -> dict[str, Any]:
    """With those that a class has gained since, at the values that give the same test."""
    task = manifest.task
    is_shipped = task.file is None and "import" not in manifest.origin
    return task.settings | ({"pictures": []} if is_shipped and task.name == "matching" else {})


def _traits(manifest: Manifest) -> Traits:
    settings, imported = manifest.task.settings, "import" in manifest.origin
    match manifest.task.name:
        case "number":
            return _of_number(settings, imported)
        case "table" if imported:
            return Traits(
                chance=settings.get("chance"),
                easier=settings.get("easier", "lower"),
                levels=tuple(settings.get("levels", ())),
                ordered=settings.get("ordered", True),
                any_task=True,
            )
        case name if manifest.task.file is None:
            return _OTHERS.get(name, Traits())
    return Traits()


def _of_number(settings: dict[str, Any], imported: bool) -> Traits:
    h = settings.get("h", "ratio")
    labels = {"size": "lights in both panels", "smaller": "smaller count"}
    brightness = (
        "brightness alone gives the answer: all lights are alike, so the panel with more is the "
        "brighter. A good score does not show a sense of number. To rule that out, use "
        "--set control=area."
    )
    controlled = imported or settings.get("control") in ("area", "all")
    return Traits(
        chance=0.5,
        magnitudes=("left", "right", "smaller", "larger") if imported else ("left", "right"),
        graded_by_ratio=h == "ratio",
        difficulty_label=labels.get(h, "smaller count / larger count"),
        draw_settings=("m", "n", "draw", "ties"),
        cautions={} if controlled else {"brightness": brightness},
    )


_OTHERS = {
    "cooperation": Traits(difficulty_label="the partner's delay, s"),
    "delayed-response": Traits(chance=1 / 3, difficulty_label="delay, s"),
    "good-evil": Traits(difficulty_label="phrases in the pattern"),
    "matching": Traits(chance=0.5, difficulty_label="delay, s"),
    "maze": Traits(difficulty_label="steps in the shortest route"),
    "reaction": Traits(difficulty_label="signals a second"),
    "reversal": Traits(difficulty_label="reversals"),
    "sequence": Traits(chance=0.2, difficulty_label="complexity Kt, bits"),
    "universal": Traits(difficulty_label="log₂ of the program's length"),
}
