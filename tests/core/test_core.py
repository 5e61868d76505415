"""Budgets, statistics, text and concurrency: the small pure parts."""

import asyncio
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runback.core.blocking import wait_for
from runback.core.budget import Account
from runback.core.chat import Usage
from runback.core.concurrency import in_order, pulled, together
from runback.core.statistics import wilson_interval
from runback.core.text import fenced, one_line, shorten
from runback.tasks.reply import blocks


@given(st.integers(1, 50), st.integers(1, 10**5), st.integers(1, 60), st.integers(1, 5000))
def test_shares_add_up_to_the_account_and_each_can_make_a_call(calls, tokens, wanted, each):
    shares = Account(calls, tokens).divide(wanted, each)
    assert 1 <= len(shares) <= wanted
    assert (sum(s.calls for s in shares), sum(s.tokens for s in shares)) == (calls, tokens)
    assert not any(share.spent for share in shares)


def test_a_share_spends_from_its_parent():
    account = Account(calls=2)
    for share in account.divide(5, 100):
        share.charge(Usage(calls=1, input_tokens=3))
    assert account.spent
    assert account.used.tokens == 6
    assert [share.spent for share in account.divide(2, 1)] == [True, True]


def test_wilson_interval_matches_newcombes_published_examples():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_wilson_interval_covers_about_95_percent(rate):
    def covers(k):
        low, high = wilson_interval(k, 100)
        return low <= rate <= high

    chances = (
        math.comb(100, k) * rate**k * (1 - rate) ** (100 - k) for k in range(101) if covers(k)
    )
    assert 0.93 < sum(chances) < 0.97


@given(st.text(st.characters(exclude_categories=())))
def test_one_line_holds_nothing_that_a_terminal_obeys(text):
    line = one_line(text + "\x1b[2J\x9b")
    assert not any(byte < 32 for byte in line.encode())
    assert "\x9b" not in line


@given(st.text("`~ab \n"))
def test_fenced_text_cannot_close_its_fence(text):
    [block] = blocks(fenced(f"x{text}x"))
    assert block.text == f"x{text}x"


def test_shorten_keeps_both_ends_and_says_so():
    assert shorten("abcdefghij", 4) == "ab [6 characters cut] ij"
    assert shorten("abcd", 4) == "abcd"


async def test_together_raises_the_first_error_and_cancels_the_rest():
    async def fail():
        raise KeyError

    slow = asyncio.ensure_future(asyncio.sleep(60))

    async def wait():
        await slow

    with pytest.raises(KeyError):
        await together([wait(), fail()])
    assert slow.cancelled()


async def test_in_order_keeps_the_order_and_the_bound():
    under_way, most = set(), 0

    async def work(number):
        nonlocal most
        under_way.add(number)
        most = max(most, len(under_way))
        await asyncio.sleep(0.002 * (number % 3))
        under_way.remove(number)
        return number

    assert [
        number async for number in in_order(work, pulled(iter(range(20)), may_block=False), 4)
    ] == list(range(20))
    assert most == 4


async def test_wait_for_works_inside_a_running_loop():
    assert wait_for(asyncio.sleep(0, "done")) == "done"
