from pathlib import Path

import upsy_hw
from tests.compare.support import DATA, command, needs_data, outcomes, refusal, write
from upsy_hw import Dots, Grating
from upsy_hw.api.running import make_options
from upsy_hw.model.events import Show
from upsy_hw.model.procedure import Plan
from upsy_hw.model.record import ItemEnded, ItemStarted
from upsy_hw.records.dataset import load
from upsy_hw.session.yoke import followers
from upsy_hw.tasks import load_task

DOGS = "subject,session,smaller,larger,correct\n" + "".join(
    f"{name},{session},{count},{count + step},{count % 2}\n"
    for name, step in (("Rex", 1), ("Luna", 2))
    for session in ("May", "June")
    for count in range(1 + (session == "June"), 11)
)


def contents(record):
    return [entry.content for entry in record.entries() if isinstance(entry, ItemStarted)]


def counts(folder):
    return [sorted(outcome.parameters.values()) for outcome in outcomes(folder)]


def import_dogs():
    command("import --task number --out dogs --rewarded smaller", write("dogs.csv", DOGS))


def test_a_follower_gets_the_very_items_and_settings_of_an_adaptive_leader():
    leader = upsy_hw.run(
        "number", "weber:w=0.3", settings={"m": 5}, procedure="adaptive", items=30, time_limit_s=7
    )
    follower = upsy_hw.run("number", "ideal", yoke=leader.folder, via="zmq")
    assert contents(follower) == contents(leader)
    assert follower.manifest.task.settings == leader.manifest.task.settings
    assert follower.manifest.time_limit_s == 7
    assert [o.weight for o in follower.outcomes] == [o.weight for o in leader.outcomes]
    assert command("replay", follower.folder)["passed"]


def test_a_timed_task_is_yoked_with_its_waits():
    leader = upsy_hw.run("reaction", "ideal:latency_s=1", items=3, time_limit_s=20, seed=1)
    follower = upsy_hw.run("reaction", "ideal:latency_s=1", yoke=leader.folder, seed=2)
    assert [o.score for o in follower.outcomes] == [o.score for o in leader.outcomes]


def test_a_folder_gives_each_animal_a_follower_in_the_tables_order():
    import_dogs()
    summary = command("run number --yoke dogs --agent ideal --seed 1 --out robots")
    assert (summary["subjects"], summary["items"], summary["correct"]) == (2, 38, 38)
    assert counts("robots/Rex") == counts("dogs/Rex/May") + counts("dogs/Rex/June")
    assert all(o.parameters[o.action] == min(o.parameters.values()) for o in outcomes("robots"))
    assert len({record.manifest.seed for record in load([Path("robots")])}) == 2
    (found,) = command("compare dogs robots")["differences"]
    assert found["paired"]


def test_sides_and_patterns_come_from_the_seed():
    import_dogs()
    first, same, other = (
        upsy_hw.run("number", "ideal", yoke="dogs/Rex", seed=s) for s in (1, 1, 2)
    )
    assert contents(first) == contents(same) != contents(other)
    assert {outcome.action for outcome in first.outcomes} == {"left", "right"}


def test_items_cuts_the_list_short_and_never_lengthens_it():
    import_dogs()
    runs = [upsy_hw.run("number", "ideal", yoke="dogs/Rex", items=n) for n in (5, 500)]
    assert [len(run.outcomes) for run in runs] == [5, 19]


def test_an_item_spoiled_by_a_fault_is_given_again():
    import_dogs()
    ((_, leader),) = followers(make_options(task="number", yoke="dogs/Rex"))
    task = load_task("number", leader.settings)
    procedure = leader.procedure(Plan(task=task, seed=1, items=None, time_limit_s=1))
    given = []
    for index, status in enumerate(("void", "answered", "answered")):
        given.append(procedure.choose(index).content)
        procedure.observe(ItemEnded(0, index, status, 0, 0))
    assert given[0] == given[1] != given[2]


def test_refusals():
    import_dogs()
    run = "run number --yoke dogs --agent ideal --out robots"
    assert "--rig box" in refusal(f"{run} --via sim --rig bench")
    assert "cannot make the item" in refusal(f"{run} --set m=4")
    assert "--procedure" in refusal(f"{run} --procedure adaptive")
    assert "not reaction" in refusal(run.replace("number", "reaction"))
    write("t.csv", "difficulty,correct\n1,1\n")
    command("import t.csv --task table --chance 0.5 --out table")
    assert "cannot make the item" in refusal(run.replace("dogs", "table"))


def test_a_yoke_of_a_yoke_knows_how_the_items_were_first_chosen():
    leader = upsy_hw.run("number", "weber", items=5, procedure="adaptive")
    for _ in range(2):
        leader = upsy_hw.run("number", "weber", yoke=leader.folder)
        assert leader.manifest.origin["yoke"]["procedure"] == "adaptive"


def import_choices(stimuli, out="mouse", correct=None):
    marks = correct or [""] * len(stimuli)
    rows = [f"{each},left{mark and ','}{mark}\n" for each, mark in zip(stimuli, marks, strict=True)]
    header = f"stimulus,choice{',correct' if correct else ''}\n"
    command(f"import --task choice --out {out}", write(f"{out}.csv", header + "".join(rows)))


def stimuli(folder):
    return [outcome.parameters["stimulus"] for outcome in outcomes(folder)]


def test_signed_contrasts_are_given_trial_for_trial_with_ties_where_the_table_has_them():
    import_choices(given := [-100, 50, 0, 6.25, -12.5, 0])
    command("run contrast --yoke mouse --agent ideal --out follower")
    assert stimuli("follower") == given
    assert [outcome.score for outcome in outcomes("follower")] == [1, 1, 0, 1, 1, 0]
    import_choices([0, 0, 25, -25], "marked", ["1", "0", "0", "1"])
    command("run contrast --yoke marked --agent one-side --out same")
    assert [outcome.score for outcome in outcomes("same")] == [1, -1, -1, 1]


def test_a_follower_takes_its_tables_unit_and_a_doubtful_one_is_asked_for():
    import_choices([-1, 0.25], "shares")
    assert "1% or 100%" in refusal("run contrast --yoke shares --agent ideal")
    command("run contrast --yoke shares --set unit=share --agent ideal --out gratings")
    import_choices([-51.2, 25.6], "percents")
    command("run motion --yoke percents --agent ideal --out dots")
    assert (stimuli("gratings"), stimuli("dots")) == ([-1, 0.25], [-51.2, 25.6])
    shown = [
        picture
        for record in load([Path("gratings"), Path("dots")])
        for entry in record.record().entries()
        if isinstance(entry, Show)
        for picture in entry.pictures.values()
    ]
    assert {each.contrast for each in shown if isinstance(each, Grating)} == {0, 0.25, 1}
    assert {each.coherence for each in shown if isinstance(each, Dots)} == {0.512, 0.256}
    assert "full coherence is 1" in refusal("run motion --yoke percents --set unit=share")
    assert "not number" in refusal("run number --yoke percents --agent ideal")


@needs_data
def test_a_real_mouse_and_two_monkeys_lead_a_program():
    command(
        "import --task choice --derive stimulus=contrast*position --column choice=response_choice "
        "--code 1=right --code -1=left --query session_num==15 --out mouse",
        DATA / "mouse-contrast.csv",
    )
    command("run contrast --yoke mouse --agent observer --seed 1 --out gratings")
    assert len(stimuli("mouse")) == 646 and stimuli("gratings") == stimuli("mouse")
    command(
        "import --task table --chance 0.5 --easier higher --column difficulty=coh "
        "--column subject=monkey --out monkeys",
        DATA / "monkeys-motion.csv",
    )
    command("run motion --yoke monkeys --items 40 --agent observer --seed 1 --out dots")
    for monkey in "12":
        coherences = [outcome.difficulty for outcome in outcomes(f"monkeys/{monkey}")]
        assert [abs(each) for each in stimuli(f"dots/{monkey}")] == coherences[:40]
    for pair in ("mouse gratings", "monkeys dots"):
        assert command(f"compare {pair}")["differences"][0]["paired"]
