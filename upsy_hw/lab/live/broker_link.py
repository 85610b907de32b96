"""The connection to an MQTT broker, on a thread of its own. A session only touches its queues."""

import asyncio
import logging
import re
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import NamedTuple

import aiomqtt

from upsy_hw.lab.live.broker import Broker
from upsy_hw.lab.live.commands import MAX_COMMAND_BYTES, MAX_DELAY_S, is_late

MAX_WAITING = 10_000
MAX_WAITING_COMMANDS = 1000
STATUS_EVERY_S = 1.0
RETRY_S = 0.5
KEEPALIVE_S = 10
PARTING_S = 2.0
"""After the session, its last messages are given up once none has gone for this long."""

_quiet = logging.Logger("aiomqtt", logging.CRITICAL)


class Received(NamedTuple):
    payload: bytes
    sent_after: float
    """The earliest Unix time at which the broker can have been given it."""


class BrokerLink:
    """MQTT does not date a message. But a broker keeps its order, so a command that comes after
    the acknowledgement of one of our messages is younger than that message."""

    def __init__(self, broker: Broker, topic: str, status: Callable[[], bytes]) -> None:
        self.commands: deque[Received] = deque(maxlen=MAX_WAITING_COMMANDS)
        self.problem: str | None = None
        """Why the broker cannot be reached, while it cannot."""
        self._broker = broker
        self._topic = topic
        self._status = status
        self._outbox: deque[tuple[str, bytes]] = deque()
        self._overflow = 0
        self._acknowledged: float | None = None
        """When the latest message that the broker has acknowledged was sent."""
        self._settled = 0.0
        """After an outage, what was held up on its way to the broker still arrives until then."""
        self._closing = False
        # paho's sockets need a selector loop, which is not the default on Windows.
        self._loop = asyncio.SelectorEventLoop()
        self._woken = asyncio.Event()
        self._thread: Thread | None = None

    def start(self, will: bytes) -> None:
        self._thread = Thread(target=self._work, args=(will,), name="mqtt", daemon=True)
        self._thread.start()

    def post(self, leaf: str, payload: bytes) -> None:
        if len(self._outbox) >= MAX_WAITING:
            self._overflow += 1
        else:
            self._outbox.append((leaf, payload))
            self._wake()

    def close(self) -> int:
        """How many messages could not be sent."""
        self._closing = True
        if self._thread is None:
            self._loop.close()
            return 0
        self._wake()
        waiting = None
        while self._thread.is_alive() and not self.problem and waiting != len(self._outbox):
            waiting = len(self._outbox)
            self._thread.join(PARTING_S)
        return len(self._outbox) + self._overflow

    def _wake(self) -> None:
        with suppress(RuntimeError):  # Its thread has finished and closed the loop.
            self._loop.call_soon_threadsafe(self._woken.set)

    def _work(self, will: bytes) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stay_connected(will))

    async def _stay_connected(self, will: bytes) -> None:
        while True:
            try:
                async with self._client(will) as client:
                    return await self._converse(client)
            except aiomqtt.MqttError as error:
                self.problem = re.sub(r"^\[.*?\] ", "", str(error)).rstrip(".")  # Less its code.
            if self._closing:
                return None
            await asyncio.sleep(RETRY_S)

    def _client(self, will: bytes) -> aiomqtt.Client:
        broker = self._broker
        return aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            tls_context=broker.tls,
            will=aiomqtt.Will(f"{self._topic}/status", will, 1, True),
            keepalive=KEEPALIVE_S,
            timeout=KEEPALIVE_S,
            logger=_quiet,
            max_queued_incoming_messages=MAX_WAITING_COMMANDS,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def _converse(self, client: aiomqtt.Client) -> None:
        """Only the listener learns at once that the connection has gone."""
        if self._broker.commands:
            sent = time.time()
            # At most once: a reward that came twice would be worse than one that did not come.
            await client.subscribe(f"{self._topic}/command", qos=0)
            self._note_answer(sent)
        jobs = [asyncio.create_task(job(client)) for job in (self._publish, self._listen)]
        done, pending = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        for job in pending:
            job.cancel()
        await asyncio.gather(*done)

    async def _publish(self, client: aiomqtt.Client) -> None:
        status_due = 0.0
        while True:
            self._woken.clear()
            last = self._closing and not self._outbox
            if last or time.monotonic() >= status_due:
                status_due = time.monotonic() + STATUS_EVERY_S
                await self._send(client, "status", self._status())
            if last:
                return
            if self._outbox:
                await self._send(client, *self._outbox[0])
                self._outbox.popleft()  # Only now, so that a broker that dies gets it again.
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), status_due - time.monotonic())

    async def _send(self, client: aiomqtt.Client, leaf: str, payload: bytes) -> None:
        sent = time.time()
        await client.publish(f"{self._topic}/{leaf}", payload, qos=1, retain=leaf == "status")
        self._note_answer(sent)

    def _note_answer(self, sent: float) -> None:
        if self.problem or is_late(self._acknowledged):
            self._settled = time.time() + MAX_DELAY_S
        self._acknowledged, self.problem = sent, None

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            # A retained command is an old one, which would be obeyed again at each connection.
            if self._broker.commands and not message.retain:
                sent_after = self._acknowledged if time.time() >= self._settled else None
                payload = message.payload[: MAX_COMMAND_BYTES + 1]
                self.commands.append(Received(payload, sent_after or 0.0))
