"""`NAME:KEY=VALUE,...`, the one way in which users name a thing together with its settings."""

import re
from collections.abc import Callable
from typing import Self

from msgspec import Struct

from upsy_hw.config.settings import split_pairs

_BEFORE_A_KEY = r"(?=\s*[\w-]+\s*=)"
_SETTING = re.compile(
    rf"(?s)(?P<start>[,:]\s*(?P<key>[\w-]+)\s*=\s*)(?P<value>.*?)(?=,{_BEFORE_A_KEY}|$)"
)


class Spec(Struct, frozen=True):
    name: str
    """A registered name, `module:Class` or `file.py:Class`."""
    settings: dict[str, str] = {}

    @classmethod
    def parse(cls, text: str) -> Self:
        """A setting begins only at `KEY=`, so that names and values may hold commas and colons."""
        name, *rest = re.split("[,:]" + _BEFORE_A_KEY, text, maxsplit=1)
        pairs = re.split("," + _BEFORE_A_KEY, rest[0]) if rest else ()
        return cls(name.strip().removesuffix(":"), split_pairs(pairs))


def change_settings(text: str, change: Callable[[str, str], str]) -> str:
    """A spec as it was typed, but with the value that `change` gives for each key and value."""
    return _SETTING.sub(lambda found: found["start"] + change(found["key"], found["value"]), text)
