"""Small logs, written as each rig writes them, and what an import makes of them."""

from pathlib import Path

import upsy_hw
from upsy_hw.records.folder import Record, find_folders

PYCONTROL_TSV = """\
time\ttype\tsubtype\tcontent
0.000\tinfo\ttask_name\tpokes
0.000\tinfo\tsubject_id\tm7
0.000\tinfo\tstart_time\t2024-03-02T02:30:00.250
0.000\tvariable\trun_start\t{"side": "left", "quote": "\\""}
0.000\tstate\t\twait
1.500\tevent\tinput\tpoke
1.500\tstate\t\tcue
2.000\tevent\tsync\trsync
2.250\tevent\tinput\tpoke
2.250\tstate\t\treward
2.300\tprint\ttask\tone\twith a tab
4.000\tevent\ttimer\tdone
4.000\tstate\t\tcue
6.000\tstate\t\twait
7.000\tinfo\tend_time\t2024-03-02T02:30:07.250
"""
PYCONTROL_TXT = """\
I Experiment name  : pilot
I Task name : pokes
I Subject ID : m7
I Start date : 2019/05/06 09:08:07

S {'wait': 1, 'cue': 2, 'reward': 3, 'timeout': 12}

E {'poke': 4, 'rsync': 5, 'done': 6}

D 0 1
D 1500 4
D 1500 2
D 2000 5
D 2250 4
D 2250 3
P 2300 one
Summary on a second line
D 4000 6
D 4000 2
D 6000 1
V -1 side left
"""
FED3 = """\
MM:DD:YYYY hh:mm:ss,Library_Version,Session_type,Device_Number,Event,Active_Poke,\
Left_Poke_Count,Right_Poke_Count,Pellet_Count,Retrieval_Time,Poke_Time
3/4/2022 23:59:50,1.9.0,FR1,12,Right,Left,0,1,0,nan,0.25
3/4/2022 23:59:58,1.9.0,FR1,12,Left,Left,1,1,0,nan,0.50
3/5/2022 0:00:01,1.9.0,FR1,12,LeftWithPellet,Left,1,1,0,nan,0.10
3/5/2022 0:01:05,1.9.0,FR1,12,Pellet,Left,1,1,1,Timed_out,nan
3/5/2022 0:02:00,1.9.0,FR1,12,Right,Right,1,2,1,nan,0.75
3/5/2022 0:02:03,1.9.0,FR1,12,Pellet,Right,1,2,2,1.5,nan
"""


def medpc(subject="r1", box=1, start=" 9:05:00", end="10:05:00", **letters):
    lines = ["", "", "Start Date: 02/03/21", "End Date: 02/03/21", f"Subject: {subject}"]
    lines += ["Experiment: 0", "Group: 0", f"Box: {box}", f"Start Time: {start}"]
    lines += [f"End Time: {end}", "MSN: FR1"]
    for letter, values in letters.items():
        if not isinstance(values, list):
            lines.append(f"{letter}:{values:12.3f}")
            continue
        lines.append(f"{letter}:")
        for n in range(0, len(values), 5):
            lines.append(f"{n:6}:" + "".join(f"{value:13.3f}" for value in values[n : n + 5]))
    return "\r\n".join(lines) + "\r\n"


def records(folder="out"):
    return list(map(Record, find_folders([Path(folder)])))


def events(folder="out", kinds=("state", "event")):
    """Each as its item or None, its time and its name, from the table that users get."""
    table = upsy_hw.load(folder).events
    own = table[table.kind.isin(kinds)]
    items = own["item"].astype(object).where(own["item"].notna(), None)
    return list(zip(items, own.time_s, own["name"], strict=True))


def noted(summary, text):
    return any(text in note for note in summary["notes"])
