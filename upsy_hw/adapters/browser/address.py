"""The address of a subject's page. It holds a token, so it is kept out of the record."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from upsy_hw.adapters.browser.web import new_token
from upsy_hw.config.files import save_text
from upsy_hw.config.home import home
from upsy_hw.config.secrets import private_folder
from upsy_hw.config.settings import read_text

_FOLDER = "screens"


def lasting_token(port: int) -> str:
    """A fixed port keeps its token, so that a screen in a box finds each new session itself."""
    path = private_folder(_FOLDER) / f"{port}.token"
    if not path.is_file() or not read_text(path).strip():
        save_text(path, new_token())
    return read_text(path).strip()


def post_address(session: Path, address: str) -> None:
    """Leave it where the dashboard finds it."""
    private_folder(_FOLDER)
    save_text(_address_file(session), address)


def posted_address(session: Path) -> str | None:
    with suppress(OSError):
        return _address_file(session).read_text("utf-8")
    return None


def withdraw_address(session: Path) -> None:
    with suppress(OSError):
        _address_file(session).unlink()


def _address_file(session: Path) -> Path:
    return home() / _FOLDER / f"{sha256(bytes(session.resolve())).hexdigest()[:16]}.address"
