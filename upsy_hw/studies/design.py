"""A study file: `upsy run`'s options, with every list crossed with every other."""

import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from upsy_hw.config.options import Options
from upsy_hw.config.secrets import for_showing
from upsy_hw.config.settings import configure, parse_toml, read_text, refuse_newer, split_pairs
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.records.names import FolderNames
from upsy_hw.session.resolve import split_request
from upsy_hw.session.seating import agent_name, seat_subjects
from upsy_hw.session.yoke import Leader
from upsy_hw.studies.media import anchored, fingerprints
from upsy_hw.tasks import load_task

STUDY_VERSION = 1
MAX_SESSIONS = 100_000
SPECS = ("task", "agent", "via", "rig", "procedure", "partner", "partner_via", "partner_rig")
"""The options that may name a file, which then travels to the workers."""

_SPELLINGS = {
    "tasks": "task",
    "agents": "agent",
    "vias": "via",
    "seeds": "seed",
    "set": "settings",
    "time_limit": "time_limit_s",
    "gap": "gap_s",
}
_LEADERS_TERMS = ("settings", "procedure", "time_limit_s", "gap_s")
_FILE = re.compile(r"(?:^|(?<==))[^=]+?\.(?:py|toml|csv|tsv|xlsx)(?=$|[:,])")


class Job(Struct, frozen=True):
    """One session, with all that a worker needs for it."""

    folder: Path
    """Within the study's folder."""
    options: Options
    leader: Leader | None
    files: dict[str, bytes]
    media: list[str] = []
    """The hashes of the task's pictures and recordings."""

    @property
    def digest(self) -> str:
        """Changes with anything that could change the session, but not with where files are."""
        # Finished sessions hold this digest, so its terms cannot change without losing them.
        terms = for_showing(structs.asdict(self.options))
        del terms["no_limits"]
        if leader := self.leader:
            terms |= {key: getattr(leader, key) for key in _LEADERS_TERMS}
            terms |= {"yoke": None, "items": len(leader.procedure.steps)}
        if self.media:
            terms["media"] = self.media
        text = json.dumps(msgspec.to_builtins(terms, enc_hook=str), sort_keys=True)
        for path, content in self.files.items():
            text = text.replace(json.dumps(path)[1:-1], sha256(content).hexdigest())
        return sha256(text.encode()).hexdigest()


def read_study(path: Path) -> list[Job]:
    """Every session of a study, each checked as far as it can be without starting it."""
    factors = _factors(parse_toml(read_text(path), str(path)), str(path))
    seeds = factors.pop("seed")
    _refuse_too_many(path, len(seeds) * prod(map(len, factors.values())))
    files = _Files(path.parent)
    tasks = {str(task): load_task(files.resolve(str(task)), {}) for task in factors["task"]}
    known = {f"settings.{name}" for task in tasks.values() for name in task.settings()}
    if stray := [key for key in factors if key.startswith("settings.") and key not in known]:
        names = sorted(name.partition(".")[2] for name in known)
        raise InputError(f"{path}: {unknown('setting', stray[0].partition('.')[2], names)}")

    jobs: list[Job] = []
    task_folders = FolderNames()
    for spec, task in tasks.items():
        # A setting is for those of the tasks that have it.
        own = {
            key: values
            for key, values in (factors | {"task": [spec]}).items()
            if not key.startswith("settings.") or key.partition(".")[2] in task.settings()
        }
        varied = [key for key, values in own.items() if len(values) > 1 or key == "agent"]
        folders = FolderNames()
        for values in product(*own.values()):
            cell = dict(zip(own, values, strict=True))
            label = _label(for_showing({key: cell[key] for key in varied}))
            folder = Path(task_folders.of(spec), folders.of(label))
            for job in _jobs(cell, label, seeds, folder, files, str(path)):
                jobs.append(job)
                _refuse_too_many(path, len(jobs))
    return jobs


def _refuse_too_many(path: Path, sessions: int) -> None:
    if sessions > MAX_SESSIONS:
        raise InputError(f"{path} is past the limit of {MAX_SESSIONS:,} sessions. Split it.")


def _factors(table: dict[str, Any], owner: str) -> dict[str, list[Any]]:
    """Each option, and each of the task's settings as `settings.NAME`, with its values."""
    refuse_newer("study format", table.pop("version", None), STUDY_VERSION, owner)
    known = [name for name in Options.__struct_fields__ if name != "out"]
    given: dict[str, Any] = {}
    for key, value in table.items():
        plain = key.lower().replace("-", "_")
        name = _SPELLINGS.get(plain, plain)
        if name not in known:
            raise InputError(f"{owner}: {unknown('option', key, [*_SPELLINGS, *known])}")
        if name in given:
            raise InputError(f'{owner} gives "{name}" twice, once as "{key}". Keep one.')
        if plain == "seeds" and not isinstance(value, list):
            count = configure(_Seeds, {"seeds": value}, owner).seeds
            value = list(range(1, min(count, MAX_SESSIONS + 1) + 1))
        given[name] = value
    if "task" not in given:
        raise InputError(f'{owner} names no task. Add a line such as: tasks = ["number"]')
    settings = given.pop("settings", {})
    if not isinstance(settings, dict):
        settings = split_pairs(map(str, settings if isinstance(settings, list) else [settings]))
    given = {"seed": 1} | given | {f"settings.{name}": value for name, value in settings.items()}
    factors = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    for key, values in factors.items():
        if not values or len(set(map(repr, values))) < len(values):
            problem = "lists a value twice" if values else "has no value"
            raise InputError(f'{owner}: "{key}" {problem}. Give each value once.')
        if len({repr(for_showing({key: value})) for value in values}) < len(values):
            raise InputError(
                f'{owner}: two values of "{key}" differ only in a password or a key, which no '
                "record holds. Keep one, or give that setting another name."
            )
    return factors


class _Seeds(Struct):
    seeds: int


def _label(levels: Mapping[str, Any]) -> str:
    """Such as `ideal via sim m=4`."""
    words = [
        f"via {value}" if key == "via" else f"{key.removeprefix('settings.')}={value}"
        for key, value in levels.items()
        if key not in ("agent", "group", "subject")
    ]
    leading = [str(levels[key]) for key in ("group", "subject", "agent") if key in levels]
    return " ".join(leading + words)


class _Files:
    """The files that a study names, which are found from the study file's own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.contents: dict[str, bytes] = {}

    def resolve(self, spec: Any) -> Any:
        if isinstance(spec, list):
            return [self.resolve(one) for one in spec]
        return _FILE.sub(self._take, spec) if isinstance(spec, str) else spec

    def _take(self, name: re.Match[str]) -> str:
        path = (self.folder / Path(name[0]).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"There is no file {path}. A study's paths start from its own folder.")
        if str(path) not in self.contents:
            self.contents[str(path)] = path.read_bytes()
        return str(path)


def _jobs(
    cell: dict[str, Any], label: str, seeds: list[Any], folder: Path, files: _Files, owner: str
) -> Iterator[Job]:
    given: dict[str, Any] = {"settings": {}}
    for key, value in cell.items():
        if key.startswith("settings."):
            given["settings"][key.partition(".")[2]] = value
        elif key in ("yoke", "schedule") and isinstance(value, str):
            given[key] = str(files.folder / Path(value).expanduser())
        else:
            given[key] = files.resolve(value) if key in SPECS else value
    for key in ("task", "agent", "partner", "procedure"):
        if not isinstance(given.get(key, ""), str):
            raise InputError(f"{owner}: {key} = {given[key]!r} is not a name. Put it in quotes.")
    given["settings"] = anchored(given["task"], given["settings"], files.folder)
    media = fingerprints(load_task(given["task"], given["settings"]))
    named = " ".join(repr(given[key]) for key in SPECS if key in given)
    own_files = {path: data for path, data in files.contents.items() if repr(path)[1:-1] in named}
    prefix = str(cell.get("group", ""))
    group = label if label.startswith(prefix) else f"{prefix} {label}".strip()
    mind = str(cell.get("subject", agent_name(cell.get("agent")) or "subject"))
    leaders = FolderNames()
    for seed in seeds:
        options = configure(Options, given | {"seed": seed}, owner)
        # A seed is a subject, the same in every condition. Yoked, a seed is one more session.
        subject = mind if options.yoke or "subject" in cell else f"{mind} #{options.seed}"
        for part, leader in split_request(structs.replace(options, subject=subject)):
            place = folder / f"seed-{options.seed}"
            if leader:
                place /= leaders.of(leader.group or "", leader.name)
            own_group = " ".join(filter(None, (group, None if options.group else part.group)))
            part = structs.replace(part, out=None, group=own_group or None)
            if seed == seeds[0]:
                settings = leader.settings if leader else part.settings
                seat_subjects(part, load_task(part.task, settings), 0)
            yield Job(place, part, leader, own_files, media)
