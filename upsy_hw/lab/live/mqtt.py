"""A session's status, items and alerts over MQTT. The session only ever appends to a queue."""

import asyncio
import logging
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import aiomqtt
import msgspec

from upsy_hw.lab.live.broker import Broker
from upsy_hw.lab.live.commands import MAX_ORDER_BYTES, OperatorCommand
from upsy_hw.lab.live.status import STATUS_VERSION, Status, remark_on
from upsy_hw.model.record import Entry, ItemEnded, Manifest, OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_s

MAX_WAITING = 10_000
STATUS_EVERY_S = 1.0
RETRY_S = 0.5
KEEPALIVE_S = 10
PARTING_S = 2.0
"""After the session, its last messages are given up once none has gone for this long."""
_FOR_THE_DASHBOARD = ("panels", "lit", "recent", "curve", "remarks")

_log = logging.getLogger("upsy_hw")
_chatter = logging.Logger("aiomqtt", logging.CRITICAL)


class Reporter(Supervisor):
    def __init__(self, broker: Broker, status: Status) -> None:
        self._broker = broker
        self._status = status
        self._topic = broker.topic_of(status.station)
        self._outbox: deque[tuple[str, bytes]] = deque()
        self._orders: deque[OperatorCommand] = deque(maxlen=16)
        self._overflow = 0
        self._is_down = self._closing = False
        # paho's sockets need a selector loop, which is not the default on Windows.
        self._loop = asyncio.SelectorEventLoop()
        self._woken = asyncio.Event()
        self._thread = Thread(target=self._work, name="mqtt", daemon=True)

    def begin(self, folder: Path, manifest: Manifest) -> None:
        self._thread.start()

    def watch(self, entry: Entry) -> None:
        if isinstance(entry, ItemEnded):
            latency_s = None if entry.latency_ns is None else to_s(entry.latency_ns)
            names = ("item", "status", "score", "scored", "difficulty", "action", "rewards")
            fields = {name: getattr(entry, name) for name in (*names, "parameters")}
            self._post("item", fields | {"time_s": to_s(entry.time_ns), "latency_s": latency_s})
        elif (remark := remark_on(entry)) and remark.kind != "operator":
            self._post("alert", msgspec.structs.asdict(remark))

    def intervene(self, time_ns: int) -> Iterator[OperatorAct]:
        while self._orders:
            yield self._orders.popleft().at(time_ns)

    def close(self) -> None:
        self._closing = True
        if self._thread.ident is None:
            self._loop.close()
        self._wake()
        waiting = None
        while self._thread.is_alive() and not self._is_down and waiting != len(self._outbox):
            waiting = len(self._outbox)
            self._thread.join(PARTING_S)
        if unsent := len(self._outbox) + self._overflow:
            _log.warning("%d MQTT messages were not sent. The record has them all.", unsent)

    def _post(self, leaf: str, fields: dict[str, Any]) -> None:
        if len(self._outbox) >= MAX_WAITING:
            self._overflow += 1
            return
        self._outbox.append((leaf, self._encode(fields)))
        self._wake()

    def _encode(self, fields: dict[str, Any]) -> bytes:
        status = self._status
        whose = {"station": status.station, "subject": status.subject, "session": status.session}
        return msgspec.json.encode({"version": STATUS_VERSION} | whose | fields)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # Its thread has finished and closed the loop.
            self._loop.call_soon_threadsafe(self._woken.set)

    def _work(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stay_connected())

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with self._client() as client:
                    self._is_down = False
                    return await self._converse(client)
            except aiomqtt.MqttError as error:
                if not self._is_down:
                    host = self._broker.host
                    _log.warning(
                        "MQTT broker %s: %s. The session goes on, and retries.", host, error
                    )
                self._is_down = True
            if self._closing:
                return None
            await asyncio.sleep(RETRY_S)

    def _client(self) -> aiomqtt.Client:
        broker = self._broker
        return aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            tls_context=broker.tls,
            will=aiomqtt.Will(f"{self._topic}/status", self._encode({"state": "lost"}), 1, True),
            keepalive=KEEPALIVE_S,
            timeout=KEEPALIVE_S,
            logger=_chatter,
            max_queued_incoming_messages=100,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def _converse(self, client: aiomqtt.Client) -> None:
        """Only the listener learns at once that the connection has gone."""
        if self._broker.commands:
            # At most once: a reward that came twice would be worse than one that did not come.
            await client.subscribe(f"{self._topic}/command", qos=0)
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
                await client.publish(f"{self._topic}/status", self._brief(), qos=1, retain=True)
            if last:
                return
            if self._outbox:
                leaf, payload = self._outbox[0]
                await client.publish(f"{self._topic}/{leaf}", payload, qos=1)
                self._outbox.popleft()  # Only now, so that a broker that dies gets it again.
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), STATUS_EVERY_S)

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            # A retained command is an old one, which would be obeyed again at each connection.
            if message.retain or not self._broker.commands:
                continue
            try:
                if len(message.payload) > MAX_ORDER_BYTES:
                    raise ValueError(f"it is over the limit of {MAX_ORDER_BYTES:,} bytes")
                self._orders.append(msgspec.json.decode(message.payload, type=OperatorCommand))
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                text = f"A command was ignored: {error!s:.200}."
                self._post(
                    "alert", {"time_s": self._status.time_s, "kind": "command", "text": text}
                )

    def _brief(self) -> bytes:
        fields = msgspec.structs.asdict(self._status)
        return self._encode({k: v for k, v in fields.items() if k not in _FOR_THE_DASHBOARD})
