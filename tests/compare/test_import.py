import os
from hashlib import sha256
from pathlib import Path

import openpyxl
import pytest
from pytest import approx

from tests.compare.support import command, outcomes, refusal, write
from tests.support import upsy
from upsy_hw.records.folder import Record, find_folders
from upsy_hw.tables import sheet as table

CLEAN = """\
subject,left,right,choice,latency
Rex,3,9,right,1.25
Rex,6,2,right,0.8
Rex,4,4,left,2
Luna,8,4,left,0.75
Luna,2,4,,
"""
EXPECTED = [
    ("Luna", "answered", 1, 8, 4, "left", 750_000_000),
    ("Luna", "missing", 0, 2, 4, None, None),
    ("Rex", "answered", 1, 3, 9, "right", 1_250_000_000),
    ("Rex", "answered", -1, 6, 2, "right", 800_000_000),
    ("Rex", "answered", 0, 4, 4, "left", 2_000_000_000),
]
HEADER, BODY = CLEAN.split("\n", 1)
DITTOS = 'left,right,choice,note\n1,2,left,tired\n3,4,left,"\n5,6,left,"\n7,8,left,\n'
NUMBER = "import --task number --out out"
TABLE = "import --task table --chance 0.25 --out out"


def records():
    return list(map(Record, find_folders([Path("out")])))


def imported():
    return [
        (
            r.manifest.subjects[0].name,
            o.status,
            o.score,
            *o.parameters.values(),
            o.action,
            o.latency_ns,
        )
        for r in records()
        for o in r.outcomes
    ]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([float(c) if c[:1].isdigit() else c or None for c in line.split(",")])
    book.save("t.xlsx")
    return "t.xlsx"


RESAVINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Dogs, left or right, 2024\n\n" + CLEAN,
    "title over semicolons": "Dogs, 2024;;;;\n" + CLEAN.replace(",", ";"),
    "facts above": "subject,several\nlab,ours\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "numbers above": "Year,2024\nDogs,2\n" + CLEAN,
    "note of two lines": CLEAN.replace("latency", "latency,note").replace("0.8", '0.8,"a,\nb"'),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "case": HEADER.upper() + "\n" + BODY.replace("right", "Right").replace("Rex,6", "REX,6"),
    "full stop": CLEAN.replace("Rex,6", "Rex.,6"),
    "letters": HEADER + "\n" + BODY.replace("left", "L").replace("right", "r"),
    "floats": CLEAN.replace(",4,", ",4.0,"),
    "NA": CLEAN.replace(",,", ",NA,#N/A"),
    "short row": CLEAN.replace(",,", ""),
    "trailing separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row names": "".join(f'"{n or ""}",{line}\n' for n, line in enumerate(CLEAN.splitlines())),
    "joined files": CLEAN.replace("Luna,8", HEADER + "\nLuna,8"),
}


@pytest.mark.parametrize("name", RESAVINGS)
def test_a_resaved_table_gives_the_clean_result(name):
    summary = command(NUMBER, write("t.csv", RESAVINGS[name]))
    assert imported() == EXPECTED
    assert [summary[key] for key in ("subjects", "items", "correct", "unanswered")] == [2, 4, 2, 1]


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table():
    command(NUMBER, workbook(about="Dogs,ours\nyear,2024", trials="Title\n\n" + CLEAN))
    assert imported() == EXPECTED


def test_a_sorted_workbook_loses_no_rows():
    assert "above the header" in refusal(NUMBER, workbook(only=BODY + CLEAN))


@pytest.mark.parametrize("other", [CLEAN, CLEAN.replace("latency", "seconds")])
def test_two_such_sheets_need_the_option(other):
    file = workbook(first=other.replace("Rex", "Bo"), second=CLEAN)
    assert "--sheet" in refusal(NUMBER, file)
    command(NUMBER, file, "--sheet", "second")
    assert imported() == EXPECTED


def test_a_formula_error_is_not_a_missing_answer():
    assert "#ERROR" in refusal(NUMBER, workbook(only=CLEAN.replace("3,9,right", "3,9,#REF!")))


AMBIGUOUS = {
    "--encoding utf-16": (CLEAN, "utf-16"),
    "--code 1=left --code 2=right": (
        HEADER + "\n" + BODY.replace("left", "1").replace("right", "2"),
        "utf-8",
    ),
    "--missing err": (CLEAN.replace(",,", ",err,err"), "utf-8"),
    "--where subject!=Total": (CLEAN + "Total,23,23,,4.8\n", "utf-8"),
    "--where subject!=Notes": (CLEAN + "Notes\n", "utf-8"),
    "--latency-unit ms": (
        CLEAN.replace("1.25", "1250")
        .replace("0.8", "800")
        .replace("0.75", "750")
        .replace(",2\n", ",2000\n"),
        "utf-8",
    ),
}


@pytest.mark.parametrize("option", AMBIGUOUS)
def test_an_ambiguous_table_names_the_option_that_settles_it(option):
    file = write("t.csv", *AMBIGUOUS[option])
    assert option.split()[0] in refusal(NUMBER, file)
    command(f"{NUMBER} {option}", file)
    assert imported() == EXPECTED


@pytest.mark.parametrize(("mark", "level"), [(".", 1.25), (",", 1250)])
def test_thousands_or_decimals(mark, level):
    file = write("t.csv", "difficulty;correct\n1.250;1\n980;0\n")
    assert "--decimal" in refusal(TABLE, file)
    command(TABLE, file, "--decimal", mark)
    assert outcomes("out")[0].difficulty == level


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (CLEAN.replace(",4,", ",four,"), "", 'column "left" has "four" once, first on line 4'),
        (
            "Title\n\n" + HEADER + "\n" + BODY.replace("right", "up"),
            "",
            '"up" 2 times, first on line 4',
        ),
        (HEADER + '\n"R\nex",1,2,left,1\nRex,1,x,left,1\n', "", "first on line 4"),
        (CLEAN.replace("3,9", "3.5,9"), "", "whole number"),
        (CLEAN.replace("3,9", ",9"), "", "needs this too"),
        (CLEAN.replace("0.8", "9999999"), "", "--missing"),
        (CLEAN.replace("0.8", "0,8"), "", "line 3 has more cells"),
        (CLEAN + BODY * 30 + "Rex,1,2,left,0,8,1\n", "", "line 157"),
        (CLEAN.replace("Luna,8", ",8"), "", "needs its subject"),
        (CLEAN.replace("Rex,6", '"Rex,6'), "", "unclosed quote"),
        (CLEAN.replace("latency", "left"), "", '2 columns named "left"'),
        (CLEAN.replace("choice", "side"), "", "--column choice=NAME"),
        (CLEAN, "--column choice=choise", 'Did you mean "choice"'),
        (CLEAN, "--column dog=subject", 'Unknown role "dog"'),
        (CLEAN, "--where subject=Bo", "matches no row"),
        (CLEAN, "--where subject=Rex --where subject=Luna", "passes every --where"),
        (CLEAN, "--where subject", "NAME=VALUE"),
        (CLEAN, "--rewarded more", "rewarded"),
        (CLEAN, "--chance 0.5", "--task table"),
        (BODY + CLEAN, "", "line 1 looks like data"),
        (DITTOS, "", "line 3 opens a quote"),
        (CLEAN.replace("3,9", "3¹,9"), "", '"3¹" once'),
        (HEADER + "\nRex,1,2,up,1\nRex,1,2,up ,1\n", "", '"up" 2 times'),
        (HEADER + "\nRex,1,2,,\n", "", "has an answer"),
        (CLEAN, "--column left=right --column right=Right", "both counts"),
        ("left,right,correct\n1,2,0\n1,2,1\n", "--code 0=correct", '"1" once'),
        (HEADER + "\n", "", "no rows"),
        ("", "", "empty"),
        ("\0\1\2", "", "not text"),
    ],
)
def test_what_cannot_be_read_stops_the_import(text, options, said):
    assert said in refusal(f"{NUMBER} {options}", write("t.csv", text))


@pytest.mark.parametrize(
    ("row", "options", "noted"),
    [
        ("0,8", "", True),
        ("0,8,", "", True),
        ("0,8", "--latency-unit s", False),
        ("0.5,8", "", False),
    ],
)
def test_decimals_that_spilled_into_the_next_column_are_pointed_out(row, options, noted):
    path = write("t.csv", f"{HEADER},remark\nRex,1,2,left,{row}\nRex,3,2,left,2,\n")
    notes = command(f"{NUMBER} {options}", path)["notes"]
    assert any('beside it in "remark"' in note for note in notes) == noted


def test_the_command_exits_with_2():
    done = upsy(*NUMBER.split(), write("t.xlsx", CLEAN), expect=2)
    assert "xlsx workbook" in done.stderr


@pytest.mark.parametrize("rows", [1, 300_000])
def test_cells_stay_text_where_a_column_holds_only_numbers(rows):
    read = table.read_table(Path(write("t.csv", "1,2,3\n" + "01,1.0,1\n" * rows + "1,0,1\n")))
    assert read.header == ["1", "2", "3"]
    assert (read.column(0).texts, read.column(1).texts) == (["01", "1"], ["0", "1.0"])


def test_size_limit(monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    assert "limit of 1,000 rows" in refusal(NUMBER, write("t.csv", CLEAN + BODY * 300))


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_filled_in():
    book = openpyxl.load_workbook(workbook(only=CLEAN))
    book.active["XFD1000000"] = 1
    book.save("t.xlsx")
    assert "cells" in refusal(NUMBER, "t.xlsx")


def test_sessions_are_marked_with_their_source_and_never_overwritten():
    command(NUMBER, write("t.csv", CLEAN), "--group", "dogs")
    for record in records():
        source = record.manifest.origin["import"]
        assert (source["file"], source["sha256"]) == ("t.csv", sha256(CLEAN.encode()).hexdigest())
        assert record.manifest.subjects[0].group == "dogs"
    assert "never overwritten" in refusal(NUMBER, "t.csv")


def test_counts_in_either_order_with_a_column_given_another_role():
    text = "a,b,choice,side\n9,3,TRUE,L\n2,4,incorrect,R\n1,2,1.0,NA\n"
    roles = "--column smaller=a --column larger=b --column correct=choice --column larger_side=side"
    summary = command(f"{NUMBER} {roles} --rewarded smaller", write("t.csv", text))
    assert [(o.parameters, o.action, o.score) for o in outcomes("out")] == [
        ({"left": 9, "right": 3}, "right", 1),
        ({"left": 2, "right": 4}, "right", -1),
        ({"smaller": 1, "larger": 2}, None, 1),
    ]
    assert "one subject" in summary["notes"][0]


def test_chance_scores_zero_in_a_table_of_labels():
    text = "difficulty,correct\nhard,no\nEasy,yes\nhard,0\neasy,wrong\nerr,err\n"
    summary = command(f"{TABLE} --levels hard,easy --missing err", write("t.csv", text))
    assert summary["estimates"]["score"]["value"] == approx(0)
    assert [o.difficulty for o in outcomes("out")[:4]] == [0, 1, 0, 1]


def test_a_stray_word_does_not_turn_numbers_into_labels():
    assert '"0.5?"' in refusal(TABLE, write("t.csv", "difficulty,correct\n1,1\n2,0\n0.5?,1\n"))


def test_names_that_only_look_missing_or_numeric_are_kept():
    text = "subject,group,difficulty,correct\nNan,none,1,1\n001,none,1,0\n1,none,1,0\n"
    command(TABLE, write("t.csv", text))
    subjects = [record.manifest.subjects[0] for record in records()]
    assert {(s.name, s.group) for s in subjects} == {(n, "none") for n in ("Nan", "001", "1")}


def test_spellings_of_a_name_are_merged_aloud_and_accents_composed():
    text = "subject,difficulty,correct\naB,1,1\nAb,1,0\nZoe\u0308,1,0\n"
    assert "Ab and aB" in command(TABLE, write("t.csv", text))["notes"][0]
    assert "Zo\u00eb" in {row[0] for row in imported()}


@pytest.mark.parametrize(("condition", "kept"), [("difficulty!=0.5", [1]), ("id=1", [0.5])])
def test_where_takes_amounts_by_value_and_codes_by_spelling(condition, kept):
    file = write("t.csv", "id,difficulty,correct\n1,0.5,1\n001,0.50,1\n2,1,1\n")
    command(TABLE, file, "--where", condition)
    assert [outcome.difficulty for outcome in outcomes("out")] == kept


def test_a_command_without_the_option_is_not_told_to_give_missing():
    write("t.csv", "left,right\n1,x\n")
    said = refusal("run number --agent ideal --procedure fixed:list=t.csv")
    assert '"x" once' in said and "--missing" not in said


def test_any_name_is_imported_and_compared_in_an_ascii_locale():
    text = "group," + HEADER + "\n"
    text += "".join(f"{group},Zoë {row}\n" for group in ("犬", "狼") for row in BODY.splitlines())
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    upsy(*NUMBER.split(), write("t.csv", text), env=env)
    assert {row[0] for row in imported()} == {"Zoë Rex", "Zoë Luna"}
    upsy("compare", "out", "--out", "page.html", env=env)
    assert "狼" in Path("page.html").read_text("utf-8")


def test_a_wholly_empty_group_or_session_column_is_no_column():
    rows = "".join(f",,{row}\n" for row in BODY.splitlines())
    upsy(*NUMBER.split(), write("t.csv", f"group,session,{HEADER}\n{rows}"))
    assert imported() == EXPECTED


def test_where_guessing_never_wins_a_wrong_answer_is_no_tie():
    text = "difficulty,correct\n" + "1,1\n2,0\n3,0\n" * 40
    summary = command("import --task table --chance 0 --out out", write("t.csv", text))
    assert [summary[key] for key in ("correct", "wrong", "ties")] == [40, 80, 0]
    assert summary["criterion"]["reached"] == 0
    assert summary["estimates"]["score"]["value"] == approx(1 / 3)


def detection(go, no_go, hits, false_alarms, names=("tone", "silence")):
    rows = [f"{names[0]},{int(n < hits)}" for n in range(go)]
    rows += [f"{names[1]},{int(n >= false_alarms)}" for n in range(no_go)]
    file = write("t.csv", "\n".join(["difficulty,correct", *rows]))
    return command("import --task table --chance 0.5 --out out", file)


@pytest.mark.parametrize("names", [("tone", "silence"), (1, 0)])
def test_responding_to_everything_gets_no_score_from_an_uneven_mix(names):
    summary = detection(90, 30, 87, 28, names)
    assert (summary["estimates"]["score"], summary["criterion"]) == (None, None)
    assert any(f'"{names[1]}" are clearly worse than guessing' in n for n in summary["notes"])


@pytest.mark.parametrize(("counts", "score"), [((60, 60, 57, 57), 0), ((90, 30, 81, 3), 0.8)])
def test_an_even_mix_or_real_skill_keeps_its_score(counts, score):
    assert detection(*counts)["estimates"]["score"]["value"] == approx(score)


def test_latencies_below_zero_are_set_aside_and_their_answers_kept():
    text = CLEAN.replace("0.8", "-0.004").replace("0.75", "-1")
    summary = command(NUMBER, write("t.csv", text))
    assert (summary["items"], summary["correct"], summary["latency"]["all"]["items"]) == (4, 2, 2)
    assert "2 in all, the first on line 3" in summary["notes"][0]


def test_rows_with_no_item_and_no_answer_are_not_unanswered_items():
    summary = command(NUMBER, write("t.csv", CLEAN + "Rex,,,,3.2\nLuna,NA,NA,NA,\n"))
    assert imported() == EXPECTED
    assert "2 in all, the first on line 7" in summary["notes"][0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("3,1\n4,0\n5,1\n", ""),
        ("3,1\n4,0\n5,1\n", "--column difficulty=3 --column correct=1"),
        ("bo;0,5;correct\nbo;0,7;wrong\n", ""),
        ("easy,yes\nhard,yes\neasy,no\n", ""),
    ],
)
def test_a_missing_header_is_named(text, options):
    assert "has no header" in refusal(f"{TABLE} {options}", write("t.csv", text))


def test_columns_that_a_program_numbered_are_a_header():
    file = write("t.csv", "0,1,2\n7,3,1\n7,4,0\n")
    assert command(f"{TABLE} --column difficulty=1 --column correct=2", file)["items"] == 2


def test_a_year_may_head_the_only_column_of_numbers():
    assert command(TABLE, write("t.csv", "difficulty,correct,2024\neasy,yes,3\n"))["items"] == 1
