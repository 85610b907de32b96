"""A table's latencies, in seconds, less those that cannot be."""

import numpy as np

from upsy_hw.tables.column import Floats
from upsy_hw.tables.request import Request
from upsy_hw.tables.screens import is_jspsych
from upsy_hw.tables.table import Table, heading_key
from upsy_hw.tables.trials.roles import Roles

MAX_LATENCY_S = 1e6
LONGEST_USUAL_LATENCY_S = 60


def read_latencies(roles: Roles, request: Request, scores: Floats) -> tuple[Floats, list[str]]:
    """NaN where a row has no latency or no answer, and notes on those that were set aside."""
    if "latency" not in roles:
        return np.full(len(scores), np.nan), []
    column, table = roles["latency"], roles.table
    unit, notes = request.latency_unit, []
    is_derived = heading_key(column.name) in map(heading_key, request.derive)
    if unit is None and column.name == "rt" and not is_derived and is_jspsych(table):
        unit = "ms"
        notes.append("jsPsych's rt is read as milliseconds. If it is not, give --latency-unit s.")
    latencies = np.where(np.isnan(scores), np.nan, column.numbers())
    latencies_s = latencies / 1000 if unit == "ms" else latencies
    known, endless = np.count_nonzero(~np.isnan(latencies)), latencies_s > MAX_LATENCY_S
    if 4 * endless.sum() >= known:
        column.refuse(
            endless,
            f"A latency is at most {MAX_LATENCY_S:,.0f} s. If it stands for none, give --missing.",
        )
    long = latencies > LONGEST_USUAL_LATENCY_S
    if unit is None and 2 * long.sum() > known:
        column.refuse(long, "These may be milliseconds. Give --latency-unit ms, or s.")
    # An answer a moment before its cue, or a code such as −1, is an answer all the same.
    for which, rows in (("below 0", latencies_s < 0), (f"above {MAX_LATENCY_S:,.0f} s", endless)):
        if rows.any():
            latencies_s[rows] = np.nan
            notes.append(
                f"Latencies {which} are set aside, and their answers kept: {table.rows_text(rows)}."
            )
    if unit is None:
        notes += _lost_decimals(table, roles.columns["latency"], latencies_s)
    return latencies_s, notes


def _lost_decimals(table: Table, name: str, latencies_s: Floats) -> list[str]:
    """Between commas, a bare 0,8 is two cells, and its 8 may fill an empty column unnoticed."""
    place, known = table.place(name) + 1, ~np.isnan(latencies_s)
    if place == len(table.header) or (latencies_s[known] % 1).any():
        return []
    following = table.column(place)
    if not (following.numeric() & known).any():
        return []
    return [
        f'Every latency is in whole seconds, with numbers beside it in "{following.name}". '
        "If those are its decimals, write 0.8 for 0,8 and import again. If not, --latency-unit s "
        "drops this note."
    ]
