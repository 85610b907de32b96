import pytest

from tests.compare.support import command, refusal, write
from tests.logs.support import events, medpc, noted, records

IMPORT = "import --format medpc --out out"
FILE = "File: C:\\MED-PC IV\\DATA\\!2021-02-03\r\n"
TIMES = [1.5, 2, 30, 31, 32, 600]
CONDENSED = """\
BOX:  1 SUBJECT:       r1 EXPERIMENT: pilot GROUP:        2 MSN:    FR1
START: 02/03/2021  09:05:00  END: 02/03/2021  10:05:00
A:6.000000
L:
     0: 1.500000 2.000000 30.00000 31.00000
     4: 32.00000 600.0000
\\a comment: with a colon
"""


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (medpc(A=6, L=TIMES), ""),
        (CONDENSED, ""),
        (medpc(L=TIMES + [0] * 20), ""),
        (medpc(L=[*TIMES, -987.987, 7, 0]), ""),
        (medpc(L=[1.5, 0, 2, 30, 0, 31, 32, 600]), ""),
        (medpc(L=[100 * each for each in TIMES]), "--tick 0.01"),
        (medpc(L=[1.5, 0.5, 28, 1, 1, 568, 0]), "--intervals"),
    ],
    ids=["full", "condensed", "padded", "sealed", "unfilled", "centiseconds", "intervals"],
)
def test_an_array_of_times(text, options):
    command(f"{IMPORT} --array l {options}", write("!2021-02-03", FILE + text))
    assert events() == [(None, time_s, "L") for time_s in TIMES]
    manifest = records()[0].manifest
    assert (manifest.subjects[0].name, manifest.started) == ("r1", "2021-02-03T09:05:00")


def test_a_zero_at_the_head_is_an_event_and_an_array_of_zeros_has_none():
    command(f"{IMPORT} --array L --array R", write("f", medpc(L=[0, 4, 0], R=[0] * 9)))
    assert events() == [(None, 0, "L"), (None, 4, "L")]


@pytest.mark.parametrize(
    ("values", "options", "codes"),
    [
        ([50_000, 10_002.5, 110_002.75, 50_040, 0], "--packed 10000", ("50000", "10000", "110000")),
        ([0.05, 250.001, 275.011, 4000.05, 0], "--packed 0.001 --tick 0.01", ("50", "1", "11")),
    ],
)
def test_codes_that_are_packed_with_their_times(values, options, codes):
    cue, press, pellet = codes
    trials = f"--trial {cue} --correct {pellet}"
    summary = command(f"{IMPORT} --array B {options} {trials}", write("f", medpc(B=values)))
    assert events() == [(0, 0, cue), (0, 2.5, press), (0, 2.75, pellet), (1, 40, cue)]
    assert (summary["items"], summary["correct"]) == (2, 1)


def test_boxes_that_began_together_and_name_nobody_are_different_subjects():
    text = FILE + medpc(0, 1, L=[1, 2], R=[1.5]) + medpc(0, 2, L=[3], R=[2])
    summary = command(f"{IMPORT} --array L --array R --trial L --correct R", write("f", text))
    assert [each.manifest.subjects[0].name for each in records()] == ["box 1", "box 2"]
    assert (summary["subjects"], summary["items"], summary["correct"]) == (2, 3, 1)


def test_a_last_session_that_lacks_letters_was_cut_off():
    write("f", FILE + medpc(L=TIMES, R=TIMES) + medpc("r2", L=TIMES[:5]))
    assert "cut off" in refusal(f"{IMPORT} --array L", "f")
    assert noted(command(f"{IMPORT} --array L --partial", "f"), "as far as it is whole")
    assert [each.manifest.subjects[0].name for each in records()] == ["r1"]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (medpc(L=TIMES), "", "L (1.5, 2, 30, ...)"),
        (medpc(A=3, L=TIMES), "--array A", "L (1.5, 2, 30, ...)"),
        (medpc(L=[20_001, 10_002, 20_003, 10_004]), "--array L", "--packed"),
        (medpc(L=[150, 360_000]), "--array L", "--tick"),
        (medpc(L=[1000 + 50 * n for n in range(30)]), "--array L --packed 1000", "into the codes"),
        (medpc(L=[1, -1, 3]), "--array L", "below 0"),
        (medpc(L=TIMES)[:-4], "--array L", "cut off"),
        (medpc(L=TIMES).replace("  5:", " 10:"), "--array L", "line 14"),
        (medpc(L=TIMES).replace("31.000", "31.0.0"), "--array L", "line 13"),
        (medpc(L=TIMES).replace("02/03", "23/03"), "--array L", "--date-format"),
        ("2\n3\n21\n1.5\n2\n", "--array L", "stripped"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(text, options, said):
    assert said in refusal(f"{IMPORT} {options}", write("f", text))
