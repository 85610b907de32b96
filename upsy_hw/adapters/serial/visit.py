"""Asking a board whose it is, and telling it. No output moves meanwhile."""

from upsy_hw.adapters.serial import protocol
from upsy_hw.adapters.serial.greeting import Greeted, read_greeting
from upsy_hw.adapters.serial.memory import MEMORY_BYTES, BoxMemory
from upsy_hw.adapters.serial.port import Port
from upsy_hw.adapters.serial.protocol import HEADER_BYTES, ToBoard, ToHost
from upsy_hw.hardware.wiring import board_type
from upsy_hw.model.errors import InputError
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns

_RETRY_NS, _STORE_NS = to_ns(0.05), to_ns(0.4)
_TRIES = 30


class Visit:
    """Waits out the bootloader, finds the baud rate and reads the board's memory."""

    def __init__(self, port: Port, rig: Rig) -> None:
        self._port, self._rig = port, rig
        self._decoder = protocol.Decoder()
        try:
            self._await(ToHost.GREETING, port.bootloader_ns)
            port.bootloader_ns = 0
            try:
                self.memory = self._recall()
            except TimeoutError:
                port.baud = protocol.other_baud(port.baud)
                self.memory = self._recall()
        except OSError as error:
            raise no_answer(port) from error

    def store(self, memory: BoxMemory) -> None:
        if memory == self.memory:
            return
        try:
            # The answer to an earlier RECALL may yet come, and would have the old memory.
            for _ in range(3):
                self.memory = self._ask_memory(ToBoard.STORE, memory.pack(), _STORE_NS)
                if self.memory == memory:
                    return
        except OSError as error:
            raise no_answer(self._port) from error
        raise InputError(
            f"The board at {self._port.name} does not keep what is written to its EEPROM, "
            "which may be worn out. Replace the board."
        )

    def admit(self) -> None:
        """Refuse a board that is not the rig file's, and bind the port to one that is."""
        rig, memory, port = self._rig, self.memory, self._port.name
        assert rig.board
        rewire = f"upsy rig rewire RIG --port {port}"
        if memory is None:
            raise InputError(
                f"The board at {port} has not been told which box it is in, or has forgotten. "
                f'If that box is wired as "{rig.name}" says, tell it with: {rewire}'
            )
        if not memory.is_box_of(rig) and (rig.board.id or not memory.is_design):
            whose = "another box" if memory.has_name_of(rig) else f'"{memory.name}"'
            other = f'is not that of "{rig.name}"' if memory.is_design else f"belongs to {whose}"
            raise InputError(
                f'The board at {port} {other}, and the rig file is for "{rig.name}". Check --rig '
                f"and --port. If you renamed the rig or changed its board on purpose, run: {rewire}"
            )
        if problems := list(memory.disagreements(rig)):
            raise InputError(
                f'The board at {port} is not wired as the rig "{rig.name}" says: '
                f"{'; '.join(problems)}. Check --rig. If you changed the wiring on purpose, "
                f"run: {rewire}"
            )
        self.store(BoxMemory.of(rig, memory.id))
        try:
            self._port.seal = self._greet().seal
        except OSError as error:
            raise no_answer(self._port) from error

    def _recall(self) -> BoxMemory | None:
        self._greet()
        return self._ask_memory(ToBoard.RECALL, b"", _RETRY_NS)

    def _greet(self) -> Greeted:
        body = self._ask(ToBoard.HELLO, bytes(4), ToHost.GREETING, _RETRY_NS)
        greeted = read_greeting(body, self._port.name, board_type(self._rig).image)
        if not greeted:
            raise TimeoutError
        return greeted

    def _ask_memory(self, kind: ToBoard, body: bytes, wait_ns: int) -> BoxMemory | None:
        answer = self._ask(kind, body, ToHost.MEMORY, wait_ns)
        return BoxMemory.unpack(answer) if len(answer) == MEMORY_BYTES else None

    def _ask(self, kind: ToBoard, body: bytes, wanted: ToHost, wait_ns: int) -> bytes:
        for _ in range(_TRIES):
            self._port.write(protocol.lead_in(self._port.baud) + protocol.encode(kind, 0, 0, body))
            if (answer := self._await(wanted, wait_ns)) is not None:
                return answer
        raise TimeoutError

    def _await(self, wanted: ToHost, wait_ns: int) -> bytes | None:
        until_ns = self._port.now_ns() + wait_ns
        while self._port.now_ns() < until_ns:
            for packet in reversed(self._decoder.feed(self._port.read(until_ns))):
                if packet[0] == wanted:
                    return packet[HEADER_BYTES:]
        return None


def no_answer(port: Port) -> InputError:
    return InputError(
        f"No upsy board answers at {port.name}. Check the port, that no other program has it, "
        "and that today's firmware is loaded (upsy rig flash)."
    )
