import pytest

from tests.compare.support import command, outcomes, refusal, write
from tests.logs.support import FED3, events, noted, records

IMPORT = "import --format fed3 --out out"
HEADER, *ROWS = FED3.splitlines(keepends=True)
OF_2019 = """\
MM:DD:YYYY hh:mm:ss, Device_Number, Event, Active_Poke, Left_Poke_Count, Right_Poke_Count, Pellet_Count
3/4/2022 23:59:50,12,Poke,Left,0,1,0
3/4/2022 23:59:58,12,,Left,1,1,0
3/5/2022 0:01:05,12,Poke,Left,1,1,1
3/5/2022 0:02:00,12,Pellet,Right,1,2,1
3/5/2022 0:02:03,12,,Right,1,2,2
"""  # noqa: E501
EVENTS = [(0, 0, "Right"), (1, 8, "Left"), (1, 75, "Pellet"), (2, 130, "Right"), (2, 133, "Pellet")]


@pytest.mark.parametrize(
    "text",
    [
        FED3,
        OF_2019,
        FED3.rstrip(),
        FED3.replace("Active_Poke", "High_prob_poke"),
        FED3.replace(",", ";").replace("\n", "\r\n"),
        FED3.replace("3/4/2022", "2022-03-04").replace("3/5/2022 ", "2022-03-05 0"),
    ],
    ids=["library", "2019", "no last line break", "bandit", "spreadsheet", "ISO dates"],
)
def test_pokes_are_items_and_correct_on_the_active_side(text):
    summary = command(IMPORT, write("f.CSV", text))
    assert [each.score for each in outcomes("out")] == [-1, 1, 1]
    assert [each for each in events() if each[2] != "LeftWithPellet"] == EVENTS
    manifest = records()[0].manifest
    assert (manifest.subjects[0].name, manifest.started) == ("FED012", "2022-03-04T23:59:50")
    assert not noted(summary, "--chance")


def test_a_poke_that_the_device_did_not_count_is_an_event_only():
    assert command(IMPORT, write("f.CSV", FED3))["items"] == 3
    assert (1, 11, "LeftWithPellet") in events()
    values = [each.value for each in records()[0].entries() if hasattr(each, "kind")]
    assert values == [0.25, 0.5, 0.1, "Timed_out", 0.75, 1.5]


def test_as_a_bandit_a_poke_wins_the_pellet_that_follows_it():
    command(f"{IMPORT} --task bandit", write("f.CSV", FED3))
    chosen = [(each.action, each.rewards) for each in outcomes("out")]
    assert chosen == [("right", 0), ("left", 1), ("right", 1)]


@pytest.mark.parametrize(
    ("rows", "pokes", "pellets"),
    [
        (ROWS[3:], 1, 2),
        ([*ROWS, HEADER, *(row.replace("3/", "4/") for row in ROWS)], 6, 4),
        ([ROWS[0], ROWS[1].replace("1,1,0", "3,1,0")], 4, 0),
    ],
    ids=["head trimmed", "files joined", "rows lost"],
)
def test_counts_are_cumulative(rows, pokes, pellets):
    assert command(IMPORT, write("f.CSV", HEADER + "".join(rows)))["items"] == pokes
    assert [name for *_, name in events()].count("Pellet") == pellets


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (FED3[:-12], "cut off"),
        (HEADER, "no rows"),
        (FED3.replace("1,2,1", "1,,1"), "line 6"),
        (FED3.replace("1,2,2", "1,2,99999999999"), "line 7"),
        (FED3.replace("3/5/2022 0:02:00", "165/165/2165 165:165:85"), "line 6"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_named(text, said):
    assert said in refusal(IMPORT, write("f.CSV", text))
