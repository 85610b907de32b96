"""`upsy battery` and `upsy discriminate`."""

from pathlib import Path
from typing import Annotated

import typer

from upsy_hw.cli.console import JsonFlag, option, output_to_stderr, print_json, show, tell
from upsy_hw.cli.run import NoLimitsFlag


def battery(
    tasks: Annotated[
        list[str] | None, typer.Argument(help="Task classes, in order. Default: all that fit.")
    ] = None,
    settings: Annotated[
        list[str] | None, option("--set", "TASK.KEY=VALUE", "A setting of one task. Repeatable.")
    ] = None,
    via: Annotated[str | None, option("--via", "NAME", "The interface. Default: direct.")] = None,
    rig: Annotated[
        str | None, option("--rig", "NAME|FILE", "Default: the subject's, or box.")
    ] = None,
    port: Annotated[str | None, option("--port", "PORT", "A device or a pyserial URL.")] = None,
    agent: Annotated[str | None, option("--agent", "AGENT", "None for a living subject.")] = None,
    adviser: Annotated[str | None, option("--adviser", "AGENT", "Advises the subject.")] = None,
    subject: Annotated[str | None, option("--subject", "NAME", "Who takes the tests.")] = None,
    group: Annotated[str | None, option("--group", "NAME", "A label for comparisons.")] = None,
    seed: Annotated[int | None, option("--seed", "N", "Default: a new one, recorded.")] = None,
    items: Annotated[int | None, option("--items", "N", "Items of each class.")] = None,
    minutes: Annotated[float | None, option("--minutes", "M", "Minutes for each class.")] = None,
    out: Annotated[
        Path | None, option("--out", "DIR", "For the sessions and report. Default: new, in runs/.")
    ] = None,
    no_limits: NoLimitsFlag = False,
    json: JsonFlag = False,
) -> None:
    """Give several task classes to one subject, and report its profile of abilities."""
    shared = {name: value for name, value in locals().items() if value is not None}
    from upsy_hw.api.running import run_plan
    from upsy_hw.cli.measure import print_summary
    from upsy_hw.config.settings import split_pairs
    from upsy_hw.model.errors import UpsyError
    from upsy_hw.records.dataset import load
    from upsy_hw.records.folder import Record
    from upsy_hw.reports.page import write_report
    from upsy_hw.reports.summary import summarise
    from upsy_hw.session.battery import at_one_page, plan_battery
    from upsy_hw.session.plan import new_folder
    from upsy_hw.session.run import Interrupted

    for name in ("tasks", "settings", "out", "json"):
        shared.pop(name, None)
    out = out or new_folder("battery")
    records: list[Record] = []
    status = 0
    with output_to_stderr():
        plans = plan_battery(tasks or (), split_pairs(settings or ()), out, **shared)
        try:
            with at_one_page(plans, records) as plans:
                for number, plan in enumerate(plans, 1):
                    tell(f"{number} of {len(plans)}: {plan.asked.task}")
                    records.append(record := run_plan(plan))
                    if record.end and record.end.ended in ("stopped", "welfare", "fault"):
                        tell(f"The battery ends here, as {record.end.ended}. {record.end.reason}")
                        status = int(record.end.ended == "fault")
                        break
        except Interrupted as interrupt:
            records.append(Record(interrupt.folder))
            status = 130
        except (UpsyError, KeyboardInterrupt) as error:  # Between sessions, or at a start.
            if not records:
                raise
            tell(f"The battery ends here. {error}")
            status = 1 if isinstance(error, UpsyError) else 130
    dataset = load(record.folder for record in records)
    write_report(dataset, report := out / "report.html")
    (print_json if json else print_summary)(summarise(dataset) | {"report": report})
    tell(f"Wrote {report}")
    raise typer.Exit(status)


def discriminate(
    first: Annotated[Path, typer.Argument(help="A folder of one population's sessions.")],
    second: Annotated[Path, typer.Argument(help="A folder of the other's.")],
    best: Annotated[int, typer.Option(metavar="N", min=1, help="Kinds of item to keep.")] = 3,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Of the half set aside.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Find the items that best tell two populations apart, and how often that test errs."""
    from upsy_hw.measures.compare.discriminate import discriminate as find_test
    from upsy_hw.records.dataset import load
    from upsy_hw.reports import discrimination

    dataset = load([first, second])
    found = find_test(dataset.under(first), dataset.under(second), best=best, seed=seed)
    found = discrimination.with_notes(found, dataset.notes)
    if json:
        print_json(found)
    else:
        show(discrimination.as_blocks(found, (str(first), str(second))))


def register(app: typer.Typer) -> None:
    app.command()(battery)
    app.command()(discriminate)
