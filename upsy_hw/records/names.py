"""The names of subjects and groups, which may be in any script, and folders named after them."""

import re
import sys
import unicodedata
from itertools import count

MAX_LENGTH = 48
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_WITHOUT_JOINERS = str.maketrans("", "", _JOINERS)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, or in ways that cannot be seen."""
    return tidy_name(tidy_name(name.translate(_WITHOUT_JOINERS)).casefold())


def is_in_word(character: str) -> bool:
    """Unlike `\\w`, this takes in the vowel signs and joiners of scripts such as Hindi and Thai."""
    return unicodedata.category(character)[0] in "LMN" or character in "_" + _JOINERS


def is_reserved_on_windows(name: str) -> bool:
    """There such a name is a device, whatever extension, dots or spaces follow it."""
    return bool(_WINDOWS_DEVICE.fullmatch(name))


class FolderNames:
    """Gives each label a name of its own that is safe on any system, whatever its letter case."""

    def __init__(self) -> None:
        self._names: dict[object, str] = {}
        self._taken: set[str] = set()

    def of(self, *label: str) -> str:
        if label not in self._names:
            self._names[label] = self.new(" ".join(label))
        return self._names[label]

    def new(self, label: str) -> str:
        """A name that has not been given yet, even for this label."""
        stem = _stem(label)
        if name_key(stem) in self._taken:
            numbered = (f"{stem}~{n}" for n in count(len(self._taken) + 1))
            stem = next(name for name in numbered if name_key(name) not in self._taken)
        self._taken.add(name_key(stem))
        return stem


def _stem(text: str) -> str:
    encoding = sys.getfilesystemencoding()
    text = tidy_name(text.translate(_WITHOUT_JOINERS)).encode(encoding, "ignore").decode(encoding)
    words = "".join(c if is_in_word(c) else " " for c in text).split()
    stem = "-".join(words)[:MAX_LENGTH] or "unnamed"
    return stem + "_" if is_reserved_on_windows(stem) else stem
