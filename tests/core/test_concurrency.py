"""Coroutines that race, and work that is kept off the loop."""

import asyncio
import threading

from runback.core.concurrency import first_of, of_text


async def test_work_on_a_long_text_is_done_beside_the_loop():
    here = threading.get_ident()
    assert await of_text("short", threading.get_ident) == here
    assert await of_text("x" * 20_000, threading.get_ident) != here


async def test_those_that_lose_a_race_have_ended_when_it_returns():
    slow = asyncio.create_task(asyncio.sleep(600))
    assert (await first_of(slow, asyncio.sleep(0, "quick")), slow.cancelled()) == ("quick", True)
