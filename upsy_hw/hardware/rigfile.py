"""Finding and reading rig files."""

from importlib.resources import files
from pathlib import Path

from msgspec import Struct

from upsy_hw.config.home import home
from upsy_hw.config.settings import configure, parse_toml, read_text, refuse_newer
from upsy_hw.hardware.wiring_check import wiring_problems
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.rig import Rig

RIG_VERSION = 1
DEFAULT_RIG = "bench"
MAX_PROBLEMS_SHOWN = 20


class RigFile(Struct, frozen=True):
    rig: Rig
    text: str
    path: Path

    @property
    def is_one_box(self) -> bool:
        """Any other rig file is a design, of which a lab may have built many."""
        if (board := self.rig.board) and (board.serial_number or board.id):
            return True
        return self.path.resolve().is_relative_to(home().resolve())


def shipped_folder() -> Path:
    return Path(str(files("upsy_hw.rigs")))


def own_folder() -> Path:
    """Where `upsy rig new` puts the files of a lab's own boxes."""
    return home() / "rigs"


def known_rigs() -> dict[str, Path]:
    folders = shipped_folder(), own_folder()
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def find_rig(name_or_path: str | Path) -> Path:
    known = known_rigs()
    path = known.get(str(name_or_path), Path(name_or_path))
    if not path.suffix and not path.is_file():
        raise unknown("rig", str(name_or_path), known, "give the path of a rig file")
    return path


def same_rig(first: str, second: str) -> bool:
    """Whether two names or paths lead to one file, which need not exist."""
    known = known_rigs()
    return known.get(first, Path(first)).resolve() == known.get(second, Path(second)).resolve()


def parse_rig(text: str, owner: str) -> Rig:
    """The rig as it is written, whether or not it can be wired."""
    table = parse_toml(text, owner)
    refuse_newer("rig file format", table.get("version"), RIG_VERSION, owner)
    return configure(Rig, table, owner)


def refuse_bad_wiring(rig: Rig, owner: str) -> None:
    if problems := wiring_problems(rig)[:MAX_PROBLEMS_SHOWN]:
        raise InputError("\n".join(f"{owner}: {problem}" for problem in problems))


def load_rig(name_or_path: str | Path) -> RigFile:
    path = find_rig(name_or_path)
    text = read_text(path)
    rig = parse_rig(text, str(path))
    refuse_bad_wiring(rig, str(path))
    file = RigFile(rig, text, path)
    if rig.board and rig.board.id:
        refuse_misnamed(file)
    return file


def refuse_misnamed(file: RigFile) -> None:
    """A copy of one box's file, under another's name, would lead to the first box's board."""
    name, stem = file.rig.name, file.path.stem
    if file.path.resolve().parent == own_folder().resolve() and stem.lower() != name.lower():
        raise InputError(
            f'{file.path} is the file of "{name}" under another name. For another box, delete it '
            f"and run: upsy rig new {stem} --from {name} --port PORT. If you renamed the box, set "
            f'name = "{stem}" in it and run: upsy rig rewire {stem}'
        )
