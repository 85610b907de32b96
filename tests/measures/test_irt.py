"""Item response theory against published values, girth, and planted parameters."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from girth import onepl_mml, twopl_mml
from scipy import integrate, stats

from harness.subjects import Subject, sit
from tests.compare.support import command, refusal, write
from tests.support import upsy, upsy_json
from upsy_hw.measures.irt import model as irt
from upsy_hw.measures.irt.analysis import analyse
from upsy_hw.measures.irt.matrix import ResponseMatrix
from upsy_hw.measures.irt.wide import read_wide
from upsy_hw.model.errors import InputError
from upsy_hw.reports.irt.wording import notes_on_table, with_notes
from upsy_hw.tasks.number import Number

# Section 6 of the LSAT (Bock and Lieberman 1970): how many gave each pattern, 00000 to 11111.
LSAT = [3, 6, 2, 11, 1, 1, 3, 4, 1, 8, 0, 16, 0, 3, 2, 15, 10, 29, 14, 81, 3, 28, 15, 80, 16, 56]
LSAT += [21, 173, 11, 61, 28, 298]
ROWS = [",".join(f"{pattern:05b}") for pattern, count in enumerate(LSAT) for _ in range(count)]


def from_text(lines, model="2pl", count=None, ignore=(), **options):
    path = Path("answers.csv")
    path.write_text("\n".join(lines))
    table = read_wide(path, count=count, ignore=ignore)
    return with_notes(analyse(table.matrix, model, **options), notes_on_table(table))


def column(result, key):
    return [item[key] for item in result["items"]]


def simulate(subjects, items, c=0.0, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.uniform(1, 2, items), np.linspace(-1.5, 1.5, items)
    theta = random.normal(size=subjects)
    chance = c + (1 - c) / (1 + np.exp(-a * (theta[:, None] - b)))
    return 1.0 * (random.random(chance.shape) < chance), a, b, theta


@pytest.mark.parametrize(
    ("model", "a", "b", "log_likelihood"),
    [
        ("1pl", [0.7551] * 5, [-3.6153, -1.3224, -0.3176, -1.7301, -2.7802], -2466.938),
        (
            "2pl",
            [0.8254, 0.7229, 0.8905, 0.6886, 0.6575],
            [-3.3597, -1.3696, -0.2799, -1.8659, -3.1236],
            -2466.653,
        ),
    ],
)
def test_the_lsat_gives_the_published_values(model, a, b, log_likelihood):
    Path("lsat.csv").write_text("\n".join(["a,b,c,d,e", *ROWS]))
    result = upsy_json("irt", "lsat.csv", "--model", model)
    assert column(result, "name") == list("abcde")
    assert column(result, "a") == pytest.approx(a, abs=0.005)
    assert column(result, "b") == pytest.approx(b, abs=0.005)
    assert column(result, "c") == [0] * 5
    assert result["log_likelihood"] == pytest.approx(log_likelihood, abs=0.001)


def test_three_parameters_never_fit_worse_than_two():
    lines = ["a,b,c,d,e", *ROWS]
    assert from_text(lines, "3pl")["log_likelihood"] >= from_text(lines)["log_likelihood"]


def test_alpha_is_cronbachs():
    answers = np.array([row.split(",") for row in ROWS], float)
    alpha = 5 / 4 * (1 - answers.var(axis=0).sum() / answers.sum(axis=1).var())
    found = from_text(["a,b,c,d,e", *ROWS])["reliability"]
    assert found["alpha"]["value"] == pytest.approx(alpha)
    spread = answers.sum(axis=1).std(ddof=1)
    assert found["sem"]["value"] == pytest.approx(spread * np.sqrt(1 - alpha))


def test_the_fit_agrees_with_girth():
    right, *_ = simulate(1500, 8)
    fit, peer = (
        irt.calibrate(right, 1 - right, np.ones(1500), "2pl"),
        twopl_mml(right.T.astype(int)),
    )
    assert fit.a == pytest.approx(peer["Discrimination"], abs=0.03)
    assert fit.b == pytest.approx(peer["Difficulty"], abs=0.03)


def test_missing_answers_are_left_out_and_the_errors_are_honest():
    right, a, b, theta = simulate(4000, 40)
    seen = np.random.default_rng(1).random(right.shape) > 0.4
    fit = irt.calibrate(right * seen, (1 - right) * seen, np.ones(4000), "2pl")
    misses = np.r_[(fit.a - a) / fit.errors[0], (fit.b - b) / fit.errors[1]]
    assert 0.7 < np.sqrt(np.mean(misses**2)) < 1.3
    assert 0.93 < np.mean(np.abs(fit.theta - theta) < 1.96 * fit.theta_error) < 0.97


def test_guessing_is_recovered():
    right, _, b, _ = simulate(12_000, 16, c=0.25)
    fit = irt.calibrate(right, 1 - right, np.ones(len(right)), "3pl")
    assert np.median(fit.c) == pytest.approx(0.25, abs=0.03)
    assert np.median(np.abs(fit.b - b)) < 0.08
    fixed = irt.calibrate(right, 1 - right, np.ones(len(right)), "2pl", guessing=0.25)
    assert np.abs(fixed.b - b).max() < 0.15


def test_abilities_and_information_follow_their_definitions():
    result = from_text(["a,b,c,d,e", *ROWS])
    a, b = np.array(column(result, "a")), np.array(column(result, "b"))

    def moment(power):
        def density(theta):
            return theta**power * stats.norm.pdf(theta) / np.prod(1 + np.exp(-a * (theta - b)))

        return integrate.quad(density, -9, 9)[0]

    mean, perfect = moment(1) / moment(0), result["abilities"][-1]
    assert perfect["theta"] == pytest.approx(mean, abs=1e-4)
    assert perfect["se"] == pytest.approx(np.sqrt(moment(2) / moment(0) - mean**2), abs=1e-4)
    chance = 1 / (1 + np.exp(a * b))
    at_zero = {"theta": 0} | dict.fromkeys(
        ("information", "as_taken"), a**2 @ (chance * (1 - chance))
    )
    assert result["information"][16] == pytest.approx(at_zero)


def test_an_adaptive_test_needs_a_fraction_of_the_bank():
    right, *_ = simulate(600, 60)
    lines = [",".join(f"q{n}" for n in range(60)), *(",".join(map(str, row)) for row in right)]
    trial = from_text(lines, target_error=0.4)["adaptive"]
    assert trial["reached"] > 0.9
    assert trial["mean_items"] < 20
    assert trial["rms_difference"] < 0.4


def test_sessions_show_that_the_ratio_predicts_the_fitted_difficulty():
    task = Number(m=5, n=5, draw="counts")
    precisions = np.linspace(0.3, 0.9, 60)
    sessions = [sit(task, Subject(w), "fixed", 300, n, f"s{n}") for n, w in enumerate(precisions)]
    result = analyse(ResponseMatrix.of(sessions), "1pl")
    assert len(result["items"]) == 30  # Ties are not items.
    assert result["theory"]["low"] > 0.8
    with pytest.raises(InputError, match="--each-session"):
        analyse(ResponseMatrix.of(sessions[:1]), "1pl")
    with pytest.raises(InputError, match="several task classes"):
        ResponseMatrix.of([sessions[0], sit(Number(rewarded="smaller"), Subject(0.3))])


def test_names_counts_and_other_columns_do_not_change_the_fit():
    plain = column(from_text(["a,b,c,d,e", *ROWS]), "b")
    named = ["pupil,a,b,c,d,e,age", *(f"{n},{row},9" for n, row in enumerate(ROWS))]
    counted = ["a,b,c,d,e,n", *(f"{','.join(f'{p:05b}')},{n}" for p, n in enumerate(LSAT))]
    assert column(from_text(named, ignore=["Age"]), "b") == pytest.approx(plain)
    last = ["a,b,c,d,e,pupil", *(f"{row},p{n}" for n, row in enumerate(ROWS))]
    assert column(from_text(last), "b") == pytest.approx(plain)
    assert column(from_text(counted, count="n"), "b") == pytest.approx(plain, abs=1e-3)


def test_an_item_that_all_got_right_has_no_parameters():
    result = from_text(["a,b,c,d,e,easy", *(f"{row},1" for row in ROWS)])
    assert result["items"][-1]["b"] is None
    assert result["log_likelihood"] == pytest.approx(-2466.653, abs=0.001)
    assert "easy" in result["notes"][0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (ROWS, "Add a row that names the items"),
        (["a,b,c,d,e", "2,1,1,1,1", *ROWS], 'column "a" has "2" once, first on line 2'),
        (["a,b,c,d,e,total", *(f"{row},3" for row in ROWS)], "--ignore"),
        (["a,b,c,d,a", *ROWS], 'columns named "a"'),
        (["a,b,c,d,e", *ROWS[:3]], "needs 5 subjects"),
        (["a,b", *(row[-3:] for row in ROWS)], "needs 3 items"),
    ],
)
def test_a_table_that_cannot_be_fitted_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        from_text(lines)


def test_the_command_prints_a_table_and_writes_a_report():
    Path("lsat.csv").write_text("\n".join(["<b>a,$b$,c,d,e", *ROWS, "?,1,1,1,1"]))
    assert "--missing" in upsy("irt", "lsat.csv", expect=2).stderr
    done = upsy("irt", "lsat.csv", "--missing", "?", "--out", "irt.html", "--svg", "figures")
    assert "1,001 subjects" in done.stdout
    page = Path("irt.html").read_text()
    assert "&lt;b&gt;a" in page
    assert "<b>a" not in page
    assert len(list(Path("figures").glob("*.svg"))) == page.count("<svg") == 3


def named_rows(subjects=12):
    right, *_ = simulate(subjects, 5, seed=3)
    rows = [f"p{n}," + ",".join(f"{x:.0f}" for x in row) for n, row in enumerate(right)]
    return ["subject,a,b,c,d,e", *rows]


def test_a_subject_with_no_answers_has_no_ability():
    header, *rows = named_rows()
    plain = from_text([header, *rows], "1pl", target_error=0.7)
    result = from_text([header, "ghost,,,,,", *rows, "shy,NA,NA,NA,NA,NA"], "1pl", target_error=0.7)
    ghost, *others, shy = result["abilities"]
    assert (ghost["theta"], ghost["se"], shy["theta"]) == (None, None, None)
    assert [one["theta"] for one in others] == pytest.approx(
        [a["theta"] for a in plain["abilities"]]
    )
    assert result["adaptive"] == pytest.approx(plain["adaptive"])
    assert result["subjects"] == 12
    assert any("No θ for ghost, shy" in note for note in result["notes"])


@pytest.mark.parametrize(
    "footer",
    [
        ["Exported on Monday"],
        ["", "End of report,,,,,"],
        ["Source: our lab, 2024"],
        ["Total,7,6,5,4,1", "Mean:,0.5,0.5,0.4,0.3,0.1"],
        ["\x1a"],
    ],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_stray_last_line_is_not_a_subject(footer, named):
    lines = named_rows()
    if not named:
        lines = [line.partition(",")[2] + "," for line in lines]
    plain, result = from_text(lines, "1pl"), from_text(lines + footer, "1pl")
    assert (result["abilities"], result["items"]) == (plain["abilities"], plain["items"])
    assert any(f"line {len(lines + footer)} " in note for note in result["notes"])


def test_wrong_answers_count_where_chance_is_0():
    right, *_ = simulate(40, 6, seed=4)
    rows = [f"s{s},task{i},{answer:.0f}" for (s, i), answer in np.ndenumerate(right)]
    write("t.csv", "\n".join(["subject,difficulty,correct", *rows]))
    command("import t.csv --task table --chance 0 --out trials")
    result, peer = command("irt trials --model 1pl"), onepl_mml(right.T.astype(int))
    assert result["subjects"] == 40
    assert column(result, "answers") == [40] * 6
    assert column(result, "correct") == right.sum(axis=0).tolist()
    assert column(result, "a") == pytest.approx([peer["Discrimination"]] * 6, abs=0.02)
    assert column(result, "b") == pytest.approx(peer["Difficulty"], abs=0.02)
    assert "does not apply" in refusal("irt trials --count n")


def test_the_page_says_what_its_tables_show():
    """The items that the table calls harder are in truth the easier, and one was always right."""
    right, *_ = simulate(60, 8, seed=5)
    rows = [f"s{s},{i},{answer:.0f}" for (s, i), answer in np.ndenumerate(right)]
    rows += [f"s{s},9,1" for s in range(60)] + ["absent,0,"]
    write("t.csv", "\n".join(["subject,difficulty,correct", *rows]))
    command("import t.csv --task table --chance 0 --easier higher --out trials")
    result = command("irt trials --model 1pl --out irt.html")
    fitted = result["items"][:-1]
    expected = stats.spearmanr([-item["difficulty"] for item in fitted], [i["b"] for i in fitted])
    assert result["theory"]["value"] == pytest.approx(expected.statistic)
    page = unescape(Path("irt.html").read_text("utf-8"))
    assert "runs against the fitted one" in page
    assert "60 subjects (and 1 with no θ), 8 items (and 1 not fitted)" in page
    assert len(re.findall(r"<td>s\d+</td><td>-?\d", page)) == 60
    assert "<td>absent</td><td>–</td>" in page
    # The page's foot says that brackets are 95% intervals, so no standard error may be in one.
    assert f"{fitted[0]['b']:.3f} ± {fitted[0]['b_se']:.3f}" in page


def test_more_right_answers_never_mean_less_ability():
    """Where subjects hardly differ, the search may cross to the mirror image of the fit."""
    for seed in range(20):
        random = np.random.default_rng(seed)
        right = random.binomial(5, 0.8 + random.normal(0, 0.03, (20, 1)), (20, 12)).astype(float)
        fit = irt.calibrate(right, 5 - right, np.ones(20), "1pl")
        assert fit.a[0] > 0
        assert fit.theta[right.sum(axis=1).argmax()] >= fit.theta[right.sum(axis=1).argmin()] - 1e-6


def test_the_drawn_errors_are_those_of_the_table_where_items_recur():
    task = Number(m=3, n=3, draw="counts")
    precisions = np.geomspace(0.3, 1.5, 30)
    sessions = [sit(task, Subject(w), "fixed", 200, n, f"s{n}") for n, w in enumerate(precisions)]
    result = analyse(ResponseMatrix.of(sessions), "1pl")
    theta, information = np.array([(i["theta"], i["as_taken"]) for i in result["information"]]).T
    for each in result["abilities"]:
        drawn = (1 + np.interp(each["theta"], theta, information)) ** -0.5
        assert each["se"] == pytest.approx(drawn, rel=0.15)
