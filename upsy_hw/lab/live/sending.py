"""An operator's command, sent to a session that runs on this computer."""

import msgspec
import zmq

from upsy_hw.lab.live.commands import MAX_COMMAND_BYTES, MAX_DELAY_S, OperatorCommand
from upsy_hw.lab.live.notice import Notice, notices_folder, read_notice
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.records.names import name_key

ANSWER_WAIT_S = MAX_DELAY_S + 1
"""So that a reward which has had no answer by then can no longer be given."""


def running_session(name: str) -> Notice:
    """That of the subject, or else of the box, with this name."""
    notices = filter(None, map(read_notice, notices_folder().glob("*.json")))
    running = [each for each in notices if not (each.status.ended or each.status.is_silent)]
    for part in ("subject", "station"):
        found = [each for each in running if name_key(getattr(each.status, part)) == name_key(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f'{len(found)} sessions run as "{name}". Use the dashboard: upsy watch'
            )
    if not running:
        raise InputError(
            "No session of a registered subject, or at a rig or a page, is running here. "
            "For a new session, use: upsy run --set KEY=VALUE"
        )
    raise unknown("running subject", name, sorted(each.status.subject for each in running))


def send_command(notice: Notice, command: OperatorCommand) -> None:
    """Raises unless the session took it."""
    if len(encoded := msgspec.json.encode(command)) > MAX_COMMAND_BYTES // 2:
        raise InputError(f"That is over a command's limit of {MAX_COMMAND_BYTES // 2:,} bytes.")
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_serverkey, socket.linger = notice.key.encode(), 0
        socket.connect(f"tcp://127.0.0.1:{notice.port}")
        socket.send(encoded)
        if not socket.poll(round(1000 * ANSWER_WAIT_S)):
            raise unanswered(command)
        if refusal := socket.recv_string():
            raise InputError(refusal)


def unanswered(command: OperatorCommand) -> InputError:
    if command.act == "reward":
        return InputError("Reward not given: the session did not answer.")
    return InputError("The session did not answer. Look at its rig before you try again.")
