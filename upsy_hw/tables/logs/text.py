"""Logs that are lines of text, which a crash or an unfinished copy may have cut off."""

from collections.abc import Callable, Iterator
from pathlib import Path

from upsy_hw.model.errors import InputError
from upsy_hw.tables.request import Request
from upsy_hw.tables.sheet import decoding

MAX_LINE = 300_000


def whole_lines(
    path: Path,
    request: Request,
    notes: list[str],
    is_whole: Callable[[str], object] = lambda line: False,
) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, with their numbers.

    A rig ends every line, so one with no line break was cut, unless it shows that it is whole.
    """
    encoding = request.reading.encoding
    with decoding(path, encoding), path.open(encoding=encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if line[-1] == "\n":
                if not line.isspace():
                    yield number, line[:-1]
            elif len(line) == MAX_LINE:
                raise damaged(path, number, f"it is past the limit of {MAX_LINE:,} characters")
            elif is_whole(line):
                yield number, line
            elif not line.isspace():
                sign = f"its last line, {number}, has no line break at its end"
                notes.append(cut_off(path, request, sign))


def cut_off(path: Path, request: Request, sign: str) -> str:
    """Refuse the file, unless the user wants what there is. Then give a note."""
    if not request.log.partial:
        raise InputError(
            f"{path} looks cut off: {sign}. Copy it from the rig again. If the rig itself stopped "
            "there, --partial imports as much as is whole."
        )
    return f"{path.name} is imported only as far as it is whole: {sign}."


def damaged(path: Path, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number} is damaged: {problem}. Mend it, or copy it again.")
