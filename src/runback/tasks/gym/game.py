"""One live Gymnasium environment, played in text. It runs in runback's own process."""

import inspect
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from msgspec import Struct, structs

from runback.core.errors import BadInput, Fault
from runback.core.records import fingerprint
from runback.core.release import installing
from runback.core.text import one_line, shorten, storable
from runback.tasks.gym.chance import OwnChance
from runback.tasks.gym.screen import in_words

BREAKAGE = (Exception, SystemExit)
"""A text game may answer "quit" with `sys.exit`, which must not end the run."""


def gymnasium() -> ModuleType:
    try:
        import gymnasium
    except ImportError:
        raise BadInput(f"Gymnasium is not installed: {installing('gym')}") from None
    return gymnasium


class Setup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that it takes to start the same game again."""

    env: str
    seed: int
    options: str = "{}"
    """For `gymnasium.make`, in JSON."""
    rendered: bool = False
    """Whether the model is shown the `ansi` rendering, since the observations are not text."""
    action_names: tuple[str, ...] = ()

    def make(self) -> Any:
        if ":" in self.env and os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())  # As `python -m` would, and an installed command does not.
        options = json.loads(self.options) | ({"render_mode": "ansi"} if self.rendered else {})
        return gymnasium().make(self.env, disable_env_checker=True, **options)


class Progress(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How far a game has gone. As JSON, this is the state that a step holds."""

    actions: tuple[int | str, ...] = ()
    digest: str = ""
    """Of all that the environment has answered, by which a replay is checked."""
    total: float = 0
    over: bool = False
    won: bool = False
    error: str = ""
    """What the environment raised at the last action."""


class Game:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._chance = setup, OwnChance(setup.seed)
        with self._chance, _faults(f"{setup.env} cannot be made"):
            self._env = setup.make()
        try:
            with self._chance, _faults(f"{setup.env} cannot be reset"):
                self.seen = self._show(self._env.reset(seed=setup.seed)[0])
        except Fault:
            self.close()
            raise
        self.progress = Progress(digest=fingerprint(self.seen))

    def close(self) -> None:
        with suppress(*BREAKAGE):  # The episode's result stands.
            self._env.close()

    @property
    def manual(self) -> str:
        """The docstring of the environment's class, up to its arguments."""
        docstring = inspect.cleandoc(type(self._env.unwrapped).__doc__ or "")
        return storable(shorten(re.split(r"(?m)^#+ Arguments", docstring)[0].strip(), 6000))

    @property
    def how_to_act(self) -> str:
        if (numbers := self._numbers) is None:
            return "Reply with your next action, and nothing else."
        if names := self._setup.action_names:
            return f"End each reply with one action: {', '.join(names)}."
        return f"End each reply with one action: a number from {numbers[0]} to {numbers[-1]}."

    def read_action(self, said: str) -> int | str | None:
        """Of a discrete space, the last action that the reply names."""
        if (numbers := self._numbers) is None:
            return said if _holds(self._env.action_space, said) else None
        named = dict(zip(map(str.lower, self._setup.action_names), numbers, strict=False))
        words = [*map(re.escape, sorted(named, key=len, reverse=True))]
        for pattern in filter(None, ("|".join(words), r"-?[0-9]{1,18}")):
            if found := re.findall(rf"(?<![\w.-])({pattern})(?!\w|\.\d)", said.lower()):
                number = named[found[-1]] if found[-1] in named else int(found[-1])
                return number if number in numbers else None
        return None

    @property
    def refusal(self) -> str:
        space = self._env.action_space
        told = f"That is not an action, so nothing happened. {self.how_to_act}"
        if not isinstance(space, gymnasium().spaces.Text):
            return told
        told = f"{told} It is {space.min_length} to {space.max_length} characters"
        letters = storable(shorten(space.characters, 300))
        return f"{told}." if _takes_any_letter(space) else f"{told}, of these: {letters}"

    def step(self, action: int | str) -> None:
        """If the environment breaks, the game is lost: an action must not get itself unscored."""
        before = structs.replace(self.progress, actions=(*self.progress.actions, action))
        try:
            with self._chance:
                observation, reward, terminated, truncated, info = self._env.step(action)
                reward, shown = float(reward), self._show(observation)
            won = bool(info.get("is_success", terminated and reward > 0))
            over = bool(terminated or truncated)
            if not math.isfinite(total := before.total + reward):
                raise ValueError(f"the reward is {reward}")
        except BREAKAGE as error:
            self.seen = f"The environment failed: {_described(error)}"
            digest = fingerprint((before.digest, type(error).__name__))
            self.progress = structs.replace(before, digest=digest, over=True, error=self.seen)
            return
        self.seen = f"{shown}\n\nReward: {reward:g}" if reward else shown or "Nothing is seen."
        digest = fingerprint((before.digest, shown, reward, over))
        self.progress = structs.replace(
            before, digest=digest, total=total, over=over, won=over and won
        )

    @property
    def _numbers(self) -> range | None:
        space = self._env.action_space
        if not isinstance(space, gymnasium().spaces.Discrete):
            return None
        return range(int(space.start), int(space.start + space.n))

    def _show(self, observation: Any) -> str:
        if not self._setup.rendered:
            return storable(observation if isinstance(observation, str) else _json(observation))
        screen = in_words(self._env.render())
        return storable(f"{screen}\nObservation: {shorten(_json(observation), 500)}")


def _holds(space: Any, said: str) -> bool:
    if _takes_any_letter(space):
        return bool(space.min_length <= len(said) <= space.max_length)
    with _faults("the space of actions is broken"):
        return bool(space.contains(said))


def _takes_any_letter(space: Any) -> bool:
    """`Text`'s default has no space in it. An author who leaves it so still expects "go north"."""
    spaces = gymnasium().spaces
    return isinstance(space, spaces.Text) and space.character_set == spaces.text.alphanumeric


def holds_text(observation: object) -> bool:
    if isinstance(observation, Mapping):
        return any(map(holds_text, observation.values()))
    if isinstance(observation, tuple | list):
        return any(map(holds_text, observation))
    return isinstance(observation, str)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())


@contextmanager
def _faults(what: str) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except BREAKAGE as error:
        raise Fault(f"{what}: {_described(error)}") from error


def _described(error: BaseException) -> str:
    return shorten(one_line(f"{type(error).__name__}: {error}"), 500)
