"""The adapter's end of the bus: say hello, then answer each step."""

from collections.abc import Callable
from contextlib import suppress
from typing import assert_never

import zmq

from upsy_hw.bus import messages
from upsy_hw.bus.messages import BUS_VERSION, encode
from upsy_hw.model.adapter import STEP_BUDGET_S, Adapter
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import FaultError, describe
from upsy_hw.model.events import Event, Fault


class AdapterSide:
    def __init__(self, address: str, routing_id: bytes) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._socket = messages.open_socket(self._context, zmq.DEALER)
        self._socket.routing_id = routing_id
        self._socket.rcvtimeo = round(STEP_BUDGET_S * 1000)
        self._socket.connect(address)

    def refuse(self, reason: str) -> None:
        self._socket.send(encode(messages.Refused(reason)))

    def serve(self, adapter: Adapter, channels: Channels, orphaned: Callable[[], bool]) -> None:
        source, seq = adapter.source, 0
        hello = messages.Hello(
            BUS_VERSION,
            source.clock,
            source.perception,
            channels.panels,
            channels.buttons,
            source.details,
            source.accepts,
            channels.kinds,
        )
        self._socket.send(encode(hello))
        while not orphaned():
            frame = messages.PROBE
            with suppress(zmq.Again):
                frame = self._socket.recv()
            if frame == messages.PROBE:
                continue
            message: messages.FromTask = messages.decode_from_task(frame)
            match message:
                case messages.Step():
                    seq += 1
                    self._socket.send(encode(messages.Events(seq, _answer(adapter, message, seq))))
                case messages.Welcome():
                    pass
                case messages.Refused() | messages.Close():
                    return
                case _:
                    assert_never(message)

    def close(self) -> None:
        self._context.destroy()


def _answer(adapter: Adapter, step: messages.Step, due: int) -> list[Event]:
    if step.seq != due:
        return [Fault(0, f"The adapter got step {step.seq} when {due} was due.", fatal=True)]
    try:
        return list(adapter.step(step.commands, step.until_ns))
    except FaultError as error:
        return [Fault(0, str(error), fatal=True)]
    except Exception as error:
        return [Fault(0, f"The adapter raised {describe(error)}.", fatal=True)]
