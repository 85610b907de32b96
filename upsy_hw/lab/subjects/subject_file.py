"""The text of `subject.toml`, kept so that a file cut short differs from one edited by hand.

A cut may leave valid TOML with a limit missing. So the file ends with a line that a cut would take,
and a copy is kept of the last text that had it.
"""

import re
from contextlib import suppress
from pathlib import Path

from upsy_hw.config.files import save_text
from upsy_hw.config.settings import read_text

SUBJECT_FILE = "subject.toml"
WHOLE_COPY = "last-whole.toml"
LAST_LINE = "# End of file. Keep this line: it shows that nothing was cut off."
_LAST_LINE = re.compile(rf"^[ \t]*{re.escape(LAST_LINE)}[ \t]*\r?$\n?", re.MULTILINE)


def read_subject_text(folder: Path) -> str:
    """Of a file that is only the start of its copy, the whole, so that no limit is lifted."""
    return read_text(folder / (WHOLE_COPY if is_start_of_copy(folder) else SUBJECT_FILE))


def is_start_of_copy(folder: Path) -> bool:
    with suppress(OSError):
        # After a power cut, the part that was never written may read as zeros.
        data = (folder / SUBJECT_FILE).read_bytes().rstrip(b"\0")
        whole = (folder / WHOLE_COPY).read_bytes().rstrip()
        return data != whole and whole.startswith(data)
    return False


def has_last_line(text: str) -> bool:
    return bool(_LAST_LINE.search(text))


def without_last_line(text: str) -> str:
    return _LAST_LINE.sub("", text).rstrip() + "\n"


def save_subject_text(folder: Path, text: str) -> None:
    """A file that says this already is left alone, as someone may have it open."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = re.sub(r"\r?\n", newline, f"{without_last_line(text)}\n{LAST_LINE}\n")
    for path in (folder / SUBJECT_FILE, folder / WHOLE_COPY):
        if not path.is_file() or path.read_bytes() != text.encode():
            save_text(path, text)
