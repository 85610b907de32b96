import stat
from pathlib import Path

import pytest

from upsy_hw import InputError
from upsy_hw.config.files import replacing, save_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    save_text(Path("kept.txt"), "old")
    with pytest.raises(RuntimeError), replacing(Path("kept.txt")) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"kept.txt": "old"}


def test_a_new_folder_is_as_readable_as_any_other():
    Path("plain").mkdir()
    with replacing(Path("made")) as draft:
        scratch_mode = draft.parent.stat().st_mode
        draft.mkdir()
    modes = {scratch_mode, *(Path(name).stat().st_mode for name in ("plain", "made"))}
    assert len(set(map(stat.S_IMODE, modes))) == 1


def test_a_link_is_written_through():
    Path("real.txt").write_text("old")
    Path("link.txt").symlink_to("real.txt")
    save_text(Path("link.txt"), "new")
    assert (Path("link.txt").is_symlink(), Path("real.txt").read_text()) == (True, "new")


def test_a_place_that_cannot_be_written_is_bad_input():
    Path("file").touch()
    with pytest.raises(InputError, match="Cannot write file/below"):
        save_text(Path("file/below"), "text")
