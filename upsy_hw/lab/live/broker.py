"""The MQTT broker that `--mqtt` names."""

import re
import ssl
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from upsy_hw.config.secrets import parse_address
from upsy_hw.config.settings import configure
from upsy_hw.model.errors import InputError

PASSWORD_VARIABLE = "UPSY_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}


class _Settings(Struct, frozen=True, forbid_unknown_fields=True):
    commands: bool = False
    station: str = ""
    ca: str | None = None
    cert: str | None = None
    key: str | None = None


class Broker(Struct, frozen=True, kw_only=True):
    host: str
    port: int
    username: str | None
    password: str | None
    tls: ssl.SSLContext | None
    prefix: str
    station: str
    commands: bool

    def __repr__(self) -> str:
        return f"Broker({self.host}:{self.port})"  # A traceback must not show the password.

    def topic_of(self, station: str) -> str:
        """A name is made one level of a topic, so that it cannot be a wildcard."""
        level = re.sub(r"[^\w.-]", "-", self.station or station)
        return f"{self.prefix}/{level}"


def parse_broker(spec: str) -> Broker:
    """`[mqtt[s]://][USER[:PASSWORD]@]HOST[:PORT][/PREFIX][,KEY=VALUE...]`"""
    address, given = parse_address(spec, "--mqtt", PASSWORD_VARIABLE)
    try:
        url = urlsplit((address.scheme or "mqtt://") + address.location)
        prefix = url.path.strip("/") or "upsy"
        if url.scheme not in PORTS or not url.hostname or re.search(r"[?#]", address.location):
            raise ValueError
        if not re.fullmatch(r"[\w./ -]{1,200}", prefix):
            raise ValueError
        url.hostname.encode("idna")
        port = url.port or PORTS[url.scheme]
    except ValueError:
        raise InputError(
            "--mqtt cannot be read. Write it as mqtt://USER@HOST:PORT/PREFIX,KEY=VALUE, "
            "where only the host is needed. For TLS, begin with mqtts://."
        ) from None  # The cause may quote a part of the password.
    settings = configure(_Settings, given, "--mqtt")
    if url.scheme == "mqtt" and (settings.ca or settings.cert or settings.key):
        raise InputError("--mqtt: certificates are for TLS. Begin the address with mqtts://.")
    return Broker(
        host=url.hostname,
        port=port,
        username=unquote(address.user) or None,
        password=unquote(address.password) or None,
        tls=_tls(settings) if url.scheme == "mqtts" else None,
        prefix=prefix,
        station=settings.station,
        commands=settings.commands,
    )


def _tls(settings: _Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca)
        if settings.cert:
            context.load_cert_chain(settings.cert, settings.key)
    except OSError as error:
        named = ", ".join(filter(None, (settings.ca, settings.cert, settings.key)))
        raise InputError(
            f"--mqtt: cannot use {named}: {error.strerror}. Give PEM files."
        ) from error
    # From Python 3.13 this is on, and refuses the authority that a lab makes with plain openssl,
    # which states no key usage. The chain and the broker's name are checked all the same.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
