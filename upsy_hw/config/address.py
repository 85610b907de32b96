"""The address of a camera or a broker, and which part of it may be shown."""

import re
from typing import Self
from urllib.parse import quote

from msgspec import Struct

PLACEHOLDER = "{password}"
REFERENCE = re.compile(r"#secret-([0-9a-f]{8})$")
"""It stands for a secret that has been put away, at the end of an address or as a whole value."""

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
    def label(self) -> str:
        """The same with the user's name, which tells a lab's logins apart."""
        public = self.public.removeprefix(self.scheme)
        is_shown = self.has_plain_user and public != "..."
        return self.scheme + (f"{self.user}@" if is_shown else "") + public

    @property
    def has_secret(self) -> bool:
        is_plain = self.scheme + REFERENCE.sub("", self.location) == self.public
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


def is_network_address(text: str) -> bool:
    """Also one with a slip in its scheme, since the message about that slip must not repeat it."""
    return bool(_NETWORK.match(text))
