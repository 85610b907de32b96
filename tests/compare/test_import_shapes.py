"""Tables that are not a row a trial with a difficulty and a right answer."""

import json
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import upsy_hw
from tests.compare.support import command, outcomes, refusal, write
from tests.logs.support import noted, records

TABLE = "import --task table --chance 0.5 --out out"
CHOICE = "import --task choice --out out"
WHEEL = "level,side,turn,paid\n0.5,-1,L,1\n0.25,1,L,0\n0,-1,R,1\n0.5,1,,\n"
SIGNED = "--derive stimulus=level*side --column choice=turn"


def scores():
    return [each.score if each.given else None for each in outcomes("out")]


def test_a_choice_is_right_on_the_side_of_its_stimulus_and_a_tie_at_zero():
    command(f"{CHOICE} {SIGNED}", write("t.csv", WHEEL))
    assert scores() == [1, -1, 0, None]
    stimuli = [json.dumps(each.parameters["stimulus"]) for each in outcomes("out")]
    assert stimuli == ["-0.5", "0.25", "0.0", "0.5"]


def test_only_the_file_knows_what_was_paid_at_zero():
    summary = command(f"{CHOICE} {SIGNED} --column correct=paid", write("t.csv", WHEEL))
    assert scores() == [1, -1, 1, None] and not noted(summary, "disagrees")


def test_sides_that_are_swapped_or_missing_are_pointed_out():
    options = "--column stimulus=level --column choice=turn --column correct=paid"
    summary = command(f"{CHOICE} {options}", write("t.csv", WHEEL))
    assert noted(summary, "disagrees with the side chosen in 1 rows")
    assert noted(summary, "not on both sides")


def test_not_responding_is_an_answer_in_a_detection():
    text = "signal,response\nGo,1\ngo,2\nNoGo,1\nnogo,2\nnogo,2\ngo,\n"
    summary = command("import --task detection --code 2=no --out out", write("t.csv", text))
    assert scores() == [1, -1, -1, 1, 1, None]
    rates = [summary["estimates"][name]["value"] for name in ("hit_rate", "false_alarm_rate")]
    assert rates == approx([1 / 2, 1 / 3])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A,4\nb,-2\na,0.5\nNA,\n", [("A", 4), ("b", -2), ("A", 0.5), (None, 0)]),
        ("L,TRUE\nright,FALSE\n", [("left", 1), ("right", 0)]),
    ],
)
def test_a_bandit_keeps_its_labels_and_rewards(text, expected):
    command("import --task bandit --out out", write("t.csv", "choice,reward\n" + text))
    assert [(each.action, each.rewards) for each in outcomes("out")] == expected


def test_a_table_needs_no_difficulty():
    text = "subject,trial,correct\nbo,1,1\nbo,2,\nbo,3,0\nbo,4,1\n"
    summary = command(TABLE, write("t.csv", text))
    assert [summary[key] for key in ("items", "correct", "unanswered")] == [3, 2, 1]
    assert not summary["curve"]
    assert '"See notes"' in refusal(f"{TABLE}2", write("t.csv", text + "See notes\n"))


LEVELS = "Trial No;level;phase;resp.keys;correct\n1;0,5;Test;a;1\n2;1,5;test ;b;0\n3;2,5;warm;;1\n"


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("level > 1", [1.5, 2.5]),
        ("`trial no` % 2 == 1 and LEVEL.abs() < 1", [0.5]),
        ("phase == 'Test'", [0.5, 1.5]),
        ("phase != 'level'", [0.5, 1.5, 2.5]),
        ("resp.keys in ['b', 'c']", [1.5]),
        ("resp.keys.isna()", [2.5]),
        ("phase.str.contains('W', case=False)", [2.5]),
        ("twice > 4", [2.5]),
    ],
)
def test_expressions_see_columns_as_the_rest_of_the_import_does(query, kept):
    options = "--derive twice=2*level --derive difficulty=twice/2"
    command(f"{TABLE} {options}", write("t.csv", LEVELS), "--query", query)
    assert [each.difficulty for each in outcomes("out")] == kept


@pytest.mark.parametrize(
    ("option", "text", "said"),
    [
        ("--query", "levle > 1", 'Did you mean "level"'),
        ("--query", "`trial nr` > 1", 'Unknown column "trial nr"'),
        ("--query", "phase == test", "quotes around a text"),
        ("--query", "level = 1", "== to compare"),
        ("--query", "level >", "cannot be worked out"),
        ("--query", "level + 1", "not true or false"),
        ("--query", "level > 9", "No row"),
        ("--query", "phase > 1", "cannot be worked out"),
        ("--derive", "level * 2", "KEY=VALUE"),
        ("--wide", "(", "regular expression"),
        ("--wide", "item", "matches no column"),
    ],
)
def test_a_slip_in_an_expression_is_named(option, text, said):
    assert said in refusal(TABLE, write("t.csv", LEVELS), option, text)


def test_a_stray_word_among_numbers_does_not_slip_through_a_query():
    file = write("t.csv", "block,correct\n1,1\n1?,1\n2,0\n")
    assert '"1?"' in refusal(f"{TABLE} --query block==1", file)


def test_a_comparison_with_a_missing_cell_is_pointed_out():
    summary = command(TABLE, write("t.csv", LEVELS), "--derive", "correct=resp.keys == 'a'")
    assert noted(summary, "where a cell is missing: 1 in all, the first on line 4")


def test_nothing_in_a_file_or_a_record_is_run():
    trap = "__import__('pathlib').Path('ran').touch()"
    text = f"{trap},word,correct\n1,{trap},1\n2,x,0\n"
    command(TABLE, write("t.csv", text), "--query", f"`{trap}` < 3 and word != 'x'")
    (manifest,) = Path("out").rglob("manifest.json")
    manifest.write_text(manifest.read_text().replace(f"`{trap}` < 3", trap))
    assert command("measure out")["items"] == 1
    assert not Path("ran").exists()


def test_each_matching_column_is_a_trial_named_after_it():
    text = "subject,Q1,q2,Q3,remark\nal,1,0,NA,\nbo,yes,yes,,tired\n"
    summary = command(TABLE, write("t.csv", text), "--wide", r"^q\d")
    assert scores() == [1, -1, None, 1, 1]
    assert [each.parameters["level"] for each in outcomes("out")] == ["Q1", "q2", "Q3", "Q1", "q2"]
    assert summary["subjects"] == 2


@pytest.mark.parametrize("total", ["count", "n"])
def test_counts_become_items_in_no_order(total):
    text = f"difficulty,correct,{total}\n1,40,40\n2,0,0\n3,7,30\n"
    summary = command(TABLE, write("t.csv", text), *["--column", "count=n"] * (total == "n"))
    assert [(each["items"], each["correct"]) for each in summary["curve"]] == [(40, 40), (30, 7)]
    assert summary["criterion"] is None and not noted(summary, "first half")


def test_a_column_called_count_beside_right_and_wrong_counts_something_else():
    assert command(TABLE, write("t.csv", "count,correct\n12,1\n8,0\n"))["items"] == 2


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("85,20", "not percent"),
        ("0.5,20", "whole"),
        ("3,", "number of trials"),
        ("3,1e12", "limit"),
    ],
)
def test_counts_that_cannot_be(row, said):
    assert said in refusal(f"{TABLE} --column count=n", write("t.csv", f"correct,n\n2,5\n{row}\n"))


def test_corrections_are_kept_but_not_scored():
    text = "correct,correction\n0,\n0,yes\n1,yes\n1,no\n"
    summary = command(TABLE, write("t.csv", text))
    assert [each.scored for each in outcomes("out")] == [True, False, False, True]
    assert (summary["unscored"], summary["estimates"]["score"]["value"]) == (2, 0)


def dated(*dates):
    return write("t.csv", "date\tcorrect\n" + "".join(f"{date}\t1\n" for date in dates))


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-03-13", "2024-03-02"),
        ("13/03/2024", "2/3/2024"),
        ("3/13/24", "3/2/24"),
        ("13.03.2024", "02.03.2024"),
        ("13-Mar-2024", "02-Mar-2024"),
        ("20240313", "20240302"),
        ("2024-03-13 00:00:00", "2024-03-02 00:00:00"),
    ],
)
def test_each_day_is_a_session_in_order_of_time_with_no_hour_made_up(dates):
    command(TABLE, dated(*dates, dates[0]))
    sessions = upsy_hw.load("out").sessions
    assert list(zip(sessions.date, sessions["items"], strict=True)) == [
        ("2024-03-02", 1),
        ("2024-03-13", 2),
    ]
    assert {each.manifest.origin["import"]["dated"] for each in records()} == {"day"}


def test_a_date_that_could_be_either_day_is_never_guessed():
    file = dated("01/02/2024", "03/02/2024")
    assert "--date-format" in refusal(f"{TABLE} --column date=date", file)
    assert noted(command(f"{TABLE}2", file), "--date-format")
    assert list(upsy_hw.load("out2").sessions.date) == [None]
    command(f"{TABLE} --date-format %d/%m/%Y", file)
    assert list(upsy_hw.load("out").sessions.date) == ["2024-02-01", "2024-02-03"]


@pytest.mark.parametrize(
    ("second", "starts"),
    [
        ("2024-03-02 00:10", ["2024-03-01T23:50:00"]),
        ("2024-03-02 23:40", ["2024-03-01T23:50:00", "2024-03-02T23:40:00"]),
    ],
)
def test_a_sessions_label_may_pass_midnight_or_recur_each_day(second, starts):
    command(TABLE, write("t.csv", f"session,date,correct\n1,2024-03-01 23:50,1\n1,{second},0\n"))
    assert [each.manifest.started for each in records()] == starts


def test_psychopys_screens_are_not_trials_but_its_timeouts_are():
    text = """\
blocks.thisN,trials.thisN,word,key.keys,rest.keys,date
,,,,space,2023-05-02_14h30.12.345
0,0,red,r,,2023-05-02_14h30.12.345
0,1,red,None,,2023-05-02_14h30.12.345
0,,,,space,2023-05-02_14h30.12.345
1,0,blue,b,,2023-05-02_14h30.12.345
,,,,,
"""
    summary = command(
        TABLE, write("t.csv", text), "--derive", "correct=key.keys == word.str.get(0)"
    )
    assert scores() == [1, -1, 1] and noted(summary, "set aside: 2 in all")
    assert records()[0].manifest.started == "2023-05-02T14:30:12.345000"


def test_jspsychs_screens_have_responses_too_and_its_latencies_are_milliseconds():
    text = """\
trial_type,trial_index,time_elapsed,rt,response,wanted
preload,0,5,,,
html-keyboard-response,1,900,850,a,
image-keyboard-response,2,1500,40,f,f
html-keyboard-response,3,2000,null,null,
image-keyboard-response,4,4000,null,null,j
"""
    options = "--derive correct=response==wanted --column latency=rt"
    summary = command(f"{TABLE} {options}", write("t.csv", text))
    assert scores() == [1, -1] and noted(summary, "set aside: 3 in all")
    assert outcomes("out")[0].latency_ns == 40e6


def test_a_few_endless_latencies_are_set_aside():
    summary = command(TABLE, write("t.csv", "correct,latency\n" + "1,0.5\n" * 9 + "1,1.7e9\n"))
    assert (summary["items"], summary["latency"]["all"]["items"]) == (10, 9)
    assert noted(summary, "1 in all, the first on line 11")


def test_a_dataframe_takes_the_same_options():
    frame = pd.DataFrame({"c": [0.5, 0.25, 1], "side": [-1, 1, 1], "choice": ["L", "L", "R"]})
    frame["date"] = pd.to_datetime(["2024-01-02"] * 3)
    options = {"derive": {"stimulus": "c * side"}, "query": "c < 1", "subject": "bo"}
    items = upsy_hw.import_table(frame, task="choice", out="out", **options).items
    assert items[["subject", "date", "stimulus", "score"]].to_numpy().tolist() == [
        ["bo", "2024-01-02", -0.5, 1],
        ["bo", "2024-01-02", 0.25, -1],
    ]
