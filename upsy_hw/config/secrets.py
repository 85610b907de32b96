"""The addresses of cameras and brokers, whose passwords must reach nothing that is shared.

A message or a record gets `without_secrets`. A subject's files get `for_storing`, which leaves the
address in a folder that only its owner can read, and `parse_address` fetches it from there.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from secrets import token_hex
from typing import Any, Self
from urllib.parse import quote

from msgspec import Struct

from upsy_hw.config.files import save_text
from upsy_hw.config.home import home
from upsy_hw.config.settings import read_text
from upsy_hw.config.spec import Spec
from upsy_hw.model.errors import InputError

ADDRESS_OPTIONS = ("camera", "mqtt")
PLACEHOLDER = "{password}"

_FOLDER = "secrets"
_HIDDEN_ARGUMENTS = "UPSY_HIDDEN_ARGUMENTS"
_REFERENCE = re.compile(r"#secret-([0-9a-f]{8})$")
_SCHEME = r"(?:[A-Za-z][\w+]*://)?"
_KNOWN_SCHEME = re.compile(r"(?i)((mqtt|rtsp|rtmp|http)s?://)?")
_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?"
_NETWORK = re.compile(r"(?s).*://|(?![A-Za-z]:[\\/])[^/\\]*:.*@|.*\?.*=")
_PLAIN_WORDS = re.compile(r"(?!.*[^\W_]{16})[\w./ @-]*")
"""Some cameras take a token in place of a path or a user, so a longer word is not plain."""
_AT_IN_QUERY = re.compile(rf"(?:[^/?#]*@)?{_HOST}(?:[/?][^@,:]*)?[/?&]\w+=.*@", re.DOTALL)
"""An `@` in a query's value. It could be a password's too, so none of such an address is shown."""
_BEFORE_A_FILE = re.compile(rf"(?:.*?@)??{_HOST}(?:/[\w./ -]*)?(?=,\s*(?:ca|cert|key|station)\s*=)")
_SETTING = re.compile(r"[,:]\s*[\w-]+\s*=")
_NUMERIC_SETTINGS = re.compile(r"(?:,\s*[\w-]+\s*=[\d. ]+(?:,[\d. ]+)*)+$")


class Address(Struct, frozen=True):
    """Split by hand, since `urlsplit` takes a password's `/`, `?` or `#` for the host's end."""

    scheme: str
    user: str
    password: str
    location: str
    """The host, with its port, path and query."""
    settings: str

    @classmethod
    def split(cls, text: str) -> Self:
        scheme = found[0] if (found := re.match(_SCHEME, text := text.strip())) else ""
        body = text.removeprefix(scheme)
        # An `@` ends the user part, unless it is in a file's name or in the query.
        if found := _BEFORE_A_FILE.match(body):
            end = found.end()
        else:
            end = len(re.split("[/?]", body)[0]) if _AT_IN_QUERY.match(body) else len(body)
        at = body.rfind("@", 0, end)
        (user, _, password), rest = body[: max(at, 0)].partition(":"), body[at + 1 :]
        first = _SETTING.search(rest)
        if re.search("[?=]", rest[: first.start()] if first else rest):
            first = _NUMERIC_SETTINGS.search(rest)  # A password in the query may hold a comma.
        cut = first.start() if first else len(rest)
        return cls(scheme, user, password, rest[:cut].strip(), rest[cut:])

    @property
    def public(self) -> str:
        """The host, and the path if it is plain words. Whatever is in doubt is left out."""
        found = re.fullmatch(rf"({_HOST})(/[^?#@]*)?([?#][^@]*)?", self.location)
        if not found or _AT_IN_QUERY.match(f"{self.user}:{self.password}@{self.location}"):
            return f"{self.scheme}..."
        path = found[2] if found[2] and _PLAIN_WORDS.fullmatch(found[2]) else ""
        return self.scheme + found[1] + path

    @property
    def has_secret(self) -> bool:
        is_plain = self.scheme + _REFERENCE.sub("", self.location) == self.public
        has_password = self.password not in ("", PLACEHOLDER)
        return has_password or not is_plain or (bool(self.user) and not self.has_plain_user)

    @property
    def has_plain_user(self) -> bool:
        """In `lab://x@host`, the scheme may be a user, and `//x` that user's password."""
        is_plain = _KNOWN_SCHEME.fullmatch(self.scheme) and _PLAIN_WORDS.fullmatch(self.user)
        return bool(self.user and is_plain)

    @property
    def url(self) -> str:
        """With the user part escaped, so that any library reads it as we do."""
        user, password = (quote(part, safe="%") for part in (self.user, self.password))
        login = f"{user}:{password}@" if password else f"{user}@" if user else ""
        return self.scheme + login + self.location

    def __repr__(self) -> str:
        return self.public


def private_folder(name: str) -> Path:
    """A folder in the home folder that only its owner can read."""
    folder = home() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # A copy from another computer may have lost its mode.
    except OSError as error:
        raise InputError(
            f"Cannot write {folder}: {error.strerror}. Set UPSY_HOME to a folder of your own."
        ) from error
    return folder


def is_network_address(text: str) -> bool:
    """Also one with a slip in its scheme, since the message about that slip must not repeat it."""
    return bool(_NETWORK.match(text))


def without_secrets(text: str) -> str:
    """A `--camera` or `--mqtt` as it may be shown."""
    if not is_network_address(text) or not (address := Address.split(text)).has_secret:
        return text
    return _label(address) + address.settings


def for_showing(options: Mapping[str, Any]) -> dict[str, Any]:
    """A session's options, with no secret."""
    return _with_addresses(options, without_secrets)


def for_storing(options: Mapping[str, Any]) -> dict[str, Any]:
    """A session's options, with no secret. They still start it, from this home folder."""
    return _with_addresses(options, _put_away)


def _with_addresses(options: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return {
        key: change(value) if key in ADDRESS_OPTIONS and isinstance(value, str) else value
        for key, value in options.items()
    }


def _put_away(text: str) -> str:
    if without_secrets(text) == text:
        return text
    address, folder = Address.split(text), private_folder(_FOLDER)
    whole = text.strip().removesuffix(address.settings)
    kept = [path for path in folder.iterdir() if path.is_file() and read_text(path) == whole]
    # The name is random, since a hash would let a password be guessed from a subject's file.
    path = kept[0] if kept else folder / token_hex(4)
    if not kept:
        save_text(path, whole)
        path.chmod(0o600)
    return f"{_label(address)}#secret-{path.name}{address.settings}"


def parse_address(text: str, flag: str, variable: str) -> tuple[Address, dict[str, str]]:
    """The address to connect to, and its settings. `variable` may hold the password."""
    address = Address.split(text)
    settings = Spec.parse(address.settings).settings
    if reference := _REFERENCE.search(address.location):
        if not (path := home() / _FOLDER / reference[1]).is_file():
            raise InputError(
                f"{flag}: the password for {address.public} is not in {path.parent}. "
                f"Give the whole address once more, with: upsy run ... {flag}"
            )
        address = Address.split(read_text(path))
    given = quote(os.environ.get(variable, ""), safe="")
    if PLACEHOLDER in (address.password + address.location) and not given:
        raise InputError(f"{flag} has {PLACEHOLDER} in its address. Put that in {variable}.")
    password = address.password.replace(PLACEHOLDER, given) or (given if address.user else "")
    location = address.location.replace(PLACEHOLDER, given)
    return Address(address.scheme, address.user, password, location, ""), settings


def hide_from_process_list() -> None:
    """Start the program afresh if its command line holds a secret, since any user can read that.

    The arguments go through the environment, which only the owner can read. Windows cannot
    replace a process.
    """
    if hidden := os.environ.pop(_HIDDEN_ARGUMENTS, None):
        sys.argv[1:] = json.loads(hidden)
        return
    flags, shown = [f"--{option}" for option in ADDRESS_OPTIONS], sys.orig_argv[:1]
    for argument in sys.orig_argv[1:]:
        flag, equals, value = argument.partition("=")
        if shown[-1] in flags:
            argument = without_secrets(argument)
        elif flag in flags:
            argument = flag + equals + without_secrets(value)
        shown.append(argument)
    if shown != sys.orig_argv and sys.platform != "win32":
        os.execve(sys.executable, shown, os.environ | {_HIDDEN_ARGUMENTS: json.dumps(sys.argv[1:])})


def _label(address: Address) -> str:
    """With the user's name, which tells a lab's logins apart."""
    public = address.public.removeprefix(address.scheme)
    is_shown = address.has_plain_user and public != "..."
    return address.scheme + (f"{address.user}@" if is_shown else "") + public
