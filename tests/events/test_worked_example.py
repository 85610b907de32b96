import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import upsy_hw
from tests.compare.support import DATA, command, needs_data
from tests.support import ROOT

TRIALS = 8


@needs_data
def test_the_worked_example_runs_on_the_first_trials():
    pytest.importorskip("pybullet")
    trials = pd.read_csv(DATA / "mouse-contrast.csv").query("session_num == 15").head(TRIALS)
    trials.to_csv("KS014_train.csv", index=False)
    page = (ROOT / "docs" / "worked-example.md").read_text("utf-8")
    *commands, (_, _, code) = map(
        shlex.split, re.findall(r"^\$ (.*)", page.replace("\\\n", ""), re.M)
    )
    for _, verb, *arguments in commands:
        command(verb, *arguments)
    exec(code)

    stimuli = upsy_hw.load("study").items.groupby("group").stimulus.agg(list).to_dict()
    given = list(trials.contrast * trials.position)
    assert stimuli == {"mouse": given, "program": given, "robot": given}
    (legend,) = upsy_hw.compare("study").plot("psychometric").legends
    assert [text.get_text() for text in legend.texts] == ["mouse", "program", "robot"]
    assert Path("study.png").is_file() and Path("study.html").is_file()
