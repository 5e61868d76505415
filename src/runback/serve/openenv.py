"""OpenEnv's WebSocket protocol. A connection holds one episode at a time, which ends with it."""

import asyncio
import random
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs
from starlette.websockets import WebSocket, WebSocketDisconnect

from runback.core.concurrency import first_of
from runback.core.errors import BadInput, RunbackError
from runback.serve.desk import Desk
from runback.serve.episodes import Episodes
from runback.serve.guard import Refused
from runback.serve.traffic import Overloaded
from runback.serve.wire import Move, Opening, Posed, Seed, Turn, Turns, converted, told_plainly

ROUTE = "/ws"
_MOST_AHEAD = 4
"""Messages that a client may send before it has read the answer to the first."""


class _Reset(Posed, frozen=True, forbid_unknown_fields=True):
    seed: Seed | None = None
    turns: Turns | None = None
    episode_id: Annotated[str, Meta(max_length=255)] | None = None
    """The client's own label."""


class _Action(Move, frozen=True, forbid_unknown_fields=True):
    metadata: dict[str, Any] | None = None


class _Message(Struct, frozen=True):
    type: str
    data: dict[str, Any] = {}


class Connection:
    def __init__(self, desk: Desk, episodes: Episodes, socket: WebSocket) -> None:
        self._desk, self._episodes, self._socket = desk, episodes, socket
        self._inbox: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._latest: Turn | None = None
        self._label: str | None = None

    async def serve(self) -> None:
        await self._socket.accept()
        try:
            with suppress(WebSocketDisconnect, TimeoutError):
                await first_of(self._listen(), self._answer_all())
        finally:
            self._leave()

    async def _listen(self) -> None:
        """It goes on during a step, so that a client that hangs up ends the step."""
        while (frame := await self._socket.receive())["type"] == "websocket.receive":
            if self._inbox.qsize() >= _MOST_AHEAD:
                return
            self._inbox.put_nowait(frame.get("text") or frame.get("bytes") or "")

    async def _answer_all(self) -> None:
        while True:
            text = await asyncio.wait_for(self._inbox.get(), self._desk.terms.idle_seconds)
            try:
                message = converted(msgspec.json.decode(text), _Message)
            except (ValueError, RecursionError) as error:
                await self._send(_error("INVALID_JSON", error))
            except BadInput as error:
                await self._send(_error("VALIDATION_ERROR", error))
            else:
                if message.type == "close":
                    return
                await self._answer(message)

    async def _answer(self, message: _Message) -> None:
        try:
            with self._desk.traffic.work():
                await self._send(await self._carry_out(message))
        except Overloaded as error:
            await self._send(_error("CAPACITY_REACHED", error))
        except Refused as error:
            await self._send(_error("SESSION_ERROR", error))
        except BadInput as error:
            await self._send(_error("VALIDATION_ERROR", error))
        except RunbackError as error:
            await self._send(_error("EXECUTION_ERROR", error))

    async def _carry_out(self, message: _Message) -> dict[str, Any]:
        if message.type == "reset":
            reset = converted(message.data, _Reset)
            self._leave()
            self._latest, self._label = (
                await self._episodes.open(self._drawn(reset)),
                reset.episode_id,
            )
        elif message.type == "step":
            action = converted(message.data, _Action)
            if self._latest is None:
                raise Refused(409, "no episode is under way: reset first")
            self._latest = await self._episodes.step(action, self._latest.episode_id)
        elif message.type == "state":
            return {"type": "state", "data": self._state()}
        else:
            return _error("UNKNOWN_TYPE", "`type` is reset, step, state or close")
        turn = self._latest
        seen = {
            "text": "\n\n".join(each.content for each in turn.messages),
            **{name: getattr(turn, name) for name in ("messages", "task_id", "verdict")},
        }
        data = {"observation": seen, "reward": turn.reward, "done": turn.done}
        return {"type": "observation", "data": data}

    def _drawn(self, reset: _Reset) -> Opening:
        """With no task named, the seed draws one of those that are served."""
        seed = random.getrandbits(31) if reset.seed is None else reset.seed
        opening = Opening(task=reset.task, task_id=reset.task_id, seed=seed, turns=reset.turns)
        if reset.task is None and reset.task_id is None and self._desk.tasks:
            return structs.replace(opening, task_id=random.Random(seed).choice([*self._desk.tasks]))
        return opening

    def _state(self) -> dict[str, Any]:
        if (turn := self._latest) is None:
            return {"episode_id": None, "step_count": 0}
        label = turn.episode_id if self._label is None else self._label
        return {"episode_id": label, "step_count": turn.turn, "task_id": turn.task_id}

    def _leave(self) -> None:
        if self._latest:
            self._episodes.discard(self._latest.episode_id)
        self._latest = None

    async def _send(self, message: dict[str, Any]) -> None:
        await self._socket.send_text(msgspec.json.encode(message).decode())


def _error(code: str, why: object) -> dict[str, Any]:
    return {"type": "error", "data": {"message": told_plainly(why), "code": code}}
