"""What `--missing` marks, and how expressions see texts and missing cells."""

import numpy as np
import pandas as pd
import pytest

import upsy_hw
from tests.compare.support import command, outcomes, refusal, write
from tests.logs.support import noted

TABLE = "import --task table --chance 0.5 --out out"


def scores():
    return [each.score if each.given else None for each in outcomes("out")]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("said == shown", [1, 1, 1, -1]),
        ("said == 'UP' and shown == 'up'", [1, 1, 1, -1]),
        ("said.str.strip() == shown", [-1, -1, 1, -1]),
        ("shown.str.islower()", [1, 1, -1, 1]),
    ],
)
def test_letter_case_counts_only_for_str(expression, expected):
    file = write("t.csv", "said,shown\nUp,up\nUp,up\nUp,Up\ndown,up\n")
    summary = command(TABLE, file, "--derive", f"correct={expression}")
    assert scores() == expected
    assert noted(summary, "Up and up") == (".str" not in expression)


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("key.notna()", [1]),
        ("key != 'none'", [1, 3, 4]),
        ("key == 'None'", [2]),
        ("rat != 'spare'", [1, 2, 3]),
        ("'spare' == rat", [4]),
        ("rat not in ['spare', '8'] and difficulty > 1", [3]),
        ("`rat`.str.isdigit()", [1, 2, 3]),
    ],
)
def test_words_for_nothing_and_names_among_numbers(query, kept):
    text = "rat,key,difficulty,correct\n7,x,1,1\n8,None,2,1\n9,null,3,0\nspare,,4,1\n"
    command(TABLE, write("t.csv", text), "--query", query)
    assert [each.difficulty for each in outcomes("out")] == kept


@pytest.mark.parametrize(
    ("query", "said"), [("wait < 9", "leaves out"), ("wait != 9", "keeps"), ("wait.notna()", None)]
)
def test_a_query_counts_the_rows_with_a_missing_cell(query, said):
    summary = command(TABLE, write("t.csv", "wait,correct\n3,1\n,0\nNA,1\n"), "--query", query)
    note = f"{said} rows where a cell is missing: 2 in all" if said else "cell is missing"
    assert noted(summary, note) == bool(said)


def test_a_bare_token_leaves_stimuli_subjects_and_expressions_alone():
    text = "subject,run,stimulus,choice,correct\n0,0,0,1,0\n0,0,5,0,0\n0,0,-5,2,1\n0,1,5,1,1\n"
    options = "--code 1=right --code 2=left --missing 0 --query run==0"
    summary = command(f"import --task choice --out out {options}", write("t.csv", text))
    assert scores() == [-1, None, 1]
    assert noted(summary, '--missing 0 marks cells of "choice" (1 in all, the first on line 3).')


def test_a_token_that_is_an_answer_needs_its_column():
    file = write("t.csv", "correct,latency\n1,0.25\n0,0\n")
    assert "That is an answer" in refusal(f"{TABLE} --missing 0", file)
    assert 'Did you mean "latency"' in refusal(f"{TABLE} --missing latncy=0", file)
    command(f"{TABLE} --missing latency=0", file)
    assert [(each.score, each.latency_ns) for each in outcomes("out")] == [(1, 25e7), (-1, None)]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("correct\n1\n2\n0\n", "--code 2=wrong --missing 0", [1, -1, None]),
        ("difficulty,correct\n1,1\n-99,-99\n2,-99\n", "--missing -99", [1, None]),
        ("difficulty,correct\n9,1\n9,9\n", "--missing 9", [1, None]),
        ("count,correct\n12,1\n12,9\n", "--missing 9", [1, None]),
        ("q1,q2\n0,0\n1,9\n", "--wide q --missing q1=0 --missing 9", [None, -1, 1, None]),
        ("code\n2\n1\n0\n", "--derive correct=code-1 --missing correct=-1", [1, -1, None]),
        ("code\n2\n1\n0\n", "--derive correct=code-1 --missing code=0", [1, -1, None]),
        ("code\n2\n1\nerr\n", "--derive correct=code-1 --missing err", [1, -1, None]),
    ],
)
def test_what_a_token_marks(text, options, expected):
    command(f"{TABLE} {options}", write("t.csv", text))
    assert scores() == expected


@pytest.mark.parametrize("options", ["", "--derive rt=rt/1000"])
def test_only_jspsychs_own_rt_is_taken_for_milliseconds(options):
    text = "trial_type,trial_index,time_elapsed,rt,correct\nkeys,0,900,750,true\n"
    summary = command(f"{TABLE} --column latency=rt {options}", write("t.csv", text))
    assert outcomes("out")[0].latency_ns == 750e6
    assert noted(summary, "as milliseconds") == (not options)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float16"])
def test_a_short_float_is_the_number_that_was_meant(dtype):
    levels = pd.Series([0.3, 0.7, np.nan], dtype=dtype)
    frame = pd.DataFrame({"difficulty": levels, "correct": [1, 0, None]})
    upsy_hw.import_table(frame, task="table", chance=0.5, query="difficulty != 0.3", out="out")
    assert [each.difficulty for each in outcomes("out")] == [0.7]
