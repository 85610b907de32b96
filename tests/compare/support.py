"""The command run in this process, which spares each call the loading of pandas."""

import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support import ROOT
from upsy_hw.cli import make_app
from upsy_hw.model.errors import InputError
from upsy_hw.records.folder import Record, find_folders

DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real trials are not at hand")


def command(line, *more):
    """Words of `line` are split at spaces, and `more` are taken as they are."""
    arguments = [*line.split(), *map(str, more), "--json"]
    result = CliRunner().invoke(make_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def refusal(line, *more):
    """The message for bad input, which must leave nothing behind."""
    before = set(Path().rglob("*"))
    with pytest.raises(InputError) as caught:
        command(line, *more)
    assert set(Path().rglob("*")) == before
    return str(caught.value)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def outcomes(folder):
    return [outcome for each in find_folders([Path(folder)]) for outcome in Record(each).outcomes]
