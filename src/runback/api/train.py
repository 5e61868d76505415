"""Training a model on what its programs did."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from msgspec import structs

from runback.api import fitness
from runback.api.options import Critic, TrainOptions
from runback.api.setup import Setup
from runback.core.blocking import blocking
from runback.core.chat import Model, Sampling
from runback.core.errors import BadInput, refuse_below_one
from runback.core.plugins import keeping_names
from runback.core.records import as_stored, fingerprint
from runback.core.result_files import write_record
from runback.core.text import storable
from runback.core.windows import refuse_on_windows
from runback.core.workspace import placeless
from runback.feedback.catalogue import USUAL, Feedback
from runback.models.local.extra import Extra
from runback.models.price import Price
from runback.models.spec import name_of
from runback.report.training import Log
from runback.runs.folder import SUMMARY, TRAINING
from runback.runs.oracle import ORACLE
from runback.runs.orders import open_to_work
from runback.runs.plan import Plan
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.training.catalogue import loop_named
from runback.training.checkpoints import State, checkpoints_in, publish, state_in
from runback.training.credit.catalogue import CREDITS, credit_named
from runback.training.credit.rule import Flat
from runback.training.grounds import Grounds
from runback.training.holding import hold_out, refuse_overlap
from runback.training.loops.loop import Loop, Partner
from runback.training.losses.catalogue import LOSSES, loss_named
from runback.training.order import Order
from runback.training.policy import Policy, Rig
from runback.training.records import Trained
from runback.training.rewards.catalogue import REWARDS, reward_named
from runback.training.trainer import Pace, Trainer
from runback.training.tuning import Tuning

_MOST_ROLLOUTS, _MOST_ROWS = 2**16, 64
_HELD_OUT = "held-out"

HeldOut = int | Tasks | Mapping[str, Tasks] | None


@keeping_names
async def train_async(
    tasks: Tasks,
    *,
    model: str,
    out: str | Path,
    held_out: HeldOut = None,
    loop: str = "rl",
    reward: str | None = None,
    credit: str | None = None,
    loss: str | None = None,
    steps: int = 100,
    batch: int = 4,
    samples: int = 8,
    tuning: Tuning = Tuning(),
    feedback: Feedback = USUAL,
    partner: str | Model | Critic | None = None,
    curriculum: bool | Callable[[str], str] = False,
    evaluate_every: int = 25,
    save_every: int = 10,
    concurrency: int | None = None,
    pack_tokens: int | None = None,
    **options: Unpack[TrainOptions],
) -> Trained:
    """Train an `hf:` model on these tasks. Each step has `samples` episodes on `batch` of them.

    `loop`, `reward`, `credit` and `loss` are each `NAME[:SETTING=VALUE]`. `held_out` is other
    tasks, sets of them by name, or how many to split off. `curriculum` may give an id's group.
    The same call again resumes, and with more `steps` it goes on.
    """
    refuse_on_windows("train", "flushes folders and frees memory as only Unix can")
    refuse_below_one(steps=steps, batch=batch, samples=samples, pack_tokens=pack_tokens)
    refuse_below_one(evaluate_every=evaluate_every, save_every=save_every, concurrency=concurrency)
    if batch * samples > _MOST_ROLLOUTS:
        raise BadInput(
            f"a step may have {_MOST_ROLLOUTS:,} episodes at most, not {batch * samples:,}"
        )
    chosen = loop_named(loop)
    _refuse_idle_parts(chosen.value, loop, samples, reward=reward, credit=credit, loss=loss)
    training, sets = _split(as_task_set(tasks, options.pop("limit", None)), held_out)
    options["sampling"] = _exploring(options.get("sampling", Sampling()))
    options["system"] = "\n\n".join(filter(None, (options.get("system"), chosen.value.system)))
    rows = concurrency or min(batch * samples, _MOST_ROWS)
    seed, temperature = options.get("seed", 0), options["sampling"].temperature or 1
    losing = loss_named(loss or LOSSES[0].name)
    rig = Rig(tuning, seed, temperature, rows, pack_tokens, losing.value.needs_reference)
    policy = Policy(model, rig)
    if chosen.value.partner == "generator" and partner is None:
        partner = Critic(model, sampling=options["sampling"])
    other = partner.model if isinstance(partner, Critic) else partner
    partner_name = name_of(other) if other else None
    setup = Setup(
        training,
        model,
        Path(out),
        more=list(sets.values()),
        critic=None if partner_name == ORACLE else partner,
        critic_is="partner",
        price=Price(0, 0),
        **options,
    )
    plan = _plan(setup, feedback)
    _refuse_misfit(chosen.value, loop, setup, plan, partner_name)
    group = curriculum if callable(curriculum) else str
    groups = [group(task.id) for task in training] if curriculum else None
    order = Order(
        plan=plan,
        loop=chosen.spec,
        reward=reward_named(reward or REWARDS[0].name).spec,
        credit=credit_named(credit or CREDITS[0].name).spec,
        loss=losing.spec,
        partner=storable(partner_name) if partner_name else None,
        batch=batch,
        samples=samples,
        tuning=tuning,
        tasks=fingerprint([fingerprint(placeless(each)) for each in setup.problems]),
        training=len(training),
        held_out=tuple((name, len(each)) for name, each in sets.items()),
        curriculum=fingerprint(groups) if groups else None,
    )
    pace = Pace(steps, evaluate_every, save_every, rows)
    async with policy:
        rank = await policy.do(lambda learner: learner.rank)
        order = structs.replace(order, tuning=structs.replace(tuning, rank=rank))
        return await _carry_out(as_stored(order), pace, setup, policy, groups)


async def _carry_out(
    order: Order, pace: Pace, setup: Setup, policy: Policy, groups: list[str] | None
) -> Trained:
    folder, plan = setup.folder, order.plan
    with open_to_work(folder, TRAINING, order, lambda: bool(checkpoints_in(folder))) as journal:
        if (state := state_in(folder)).step > pace.steps:
            raise BadInput(f"{folder} has had {state.step} steps, and that can only be raised")
        journal.set_problems(setup.problems)
        quiet = replace(setup, model=policy, progress=False)
        async with quiet.bench([plan], None, journal.cost()) as bench:
            if plan.turns > 1:
                fitness.warn([plan], setup.problems)
            partner = Partner(bench.critic, plan.critic_sampling or plan.sampling)
            await Trainer(
                order=order,
                pace=pace,
                policy=policy,
                partner=partner if order.partner else None,
                grounds=Grounds(setup.problems, bench, journal),
                groups=groups,
                folder=folder,
                state=state,
                report=Log(folder, state, shown=setup.progress).add,
            ).train()
        result = publish(checkpoints_in(folder)[-1], folder)
        summary = _summary(order, state, result, journal.model_calls())
        write_record(folder / SUMMARY, summary)
        return summary


def _split(tasks: TaskSet, held_out: HeldOut) -> tuple[TaskSet, dict[str, TaskSet]]:
    if held_out is None or isinstance(held_out, int):
        training, apart = (
            replace(tasks, problems=each) for each in hold_out(tasks.problems, held_out)
        )
        return training, {_HELD_OUT: apart} if apart else {}
    named = held_out if isinstance(held_out, Mapping) else {_HELD_OUT: held_out}
    sets = {storable(str(name)): as_task_set(each) for name, each in named.items()}
    refuse_overlap(tasks.problems, {name: each.problems for name, each in sets.items()})
    return tasks, sets


def _exploring(sampling: Sampling) -> Sampling:
    Extra.of(sampling)
    if sampling.temperature == 0:
        raise BadInput("at temperature 0 a task's samples are all the same, and teach nothing")
    return structs.replace(sampling, temperature=sampling.temperature or 1.0)


def _plan(setup: Setup, feedback: Feedback) -> Plan:
    plan = setup.plan("refine", None, feedback)
    return plan if setup.turns or setup.in_worlds else structs.replace(plan, turns=1)


def _refuse_idle_parts(loop: Loop, name: str, samples: int, **parts: str | None) -> None:
    if not loop.reinforces and (given := next(filter(parts.get, parts), None)):
        raise BadInput(f"{name} fine-tunes on the replies that it chooses, and takes no --{given}")
    rule = parts["credit"] or CREDITS[0].name
    if not (loop.branches or isinstance(credit_named(rule).value.shape, Flat)):
        raise BadInput(f"the credit rule {rule} plays more branches, which only --loop rl does")
    if loop.reinforces and samples < 2:
        raise BadInput(f"{name} compares a task's samples, so it needs --samples 2 or more")


def _refuse_misfit(loop: Loop, name: str, setup: Setup, plan: Plan, partner: str | None) -> None:
    if loop.written_only and setup.in_worlds:
        raise BadInput(f"{name} works on written answers, and in these tasks the model acts")
    if loop.partner == "teacher" and not partner:
        raise BadInput(f"{name} needs a teacher: give --partner SPEC")
    if loop.partner == "teacher" and setup.in_worlds and plan.tool_calls == "native":
        raise BadInput(f"{name} learns a teacher's text, so it needs --tool-calls text")
    if partner == ORACLE:
        if loop.partner != "teacher" or setup.in_worlds:
            raise BadInput("the oracle can only be dagger's teacher, and only of written answers")
        if lacking := [each.id for each in setup.task_set if each.reference is None]:
            raise BadInput(f"the oracle needs reference solutions, and {lacking[0]!r} has none")
    elif partner and not (loop.partner or plan.consults):
        raise BadInput(f"{name} has no use for a --partner, nor has the feedback")


def _summary(order: Order, state: State, result: Path, calls: int) -> Trained:
    reinforces = order.parts.loop.reinforces
    return Trained(
        model=storable(f"hf:{result}"),
        base=order.plan.model,
        system=order.plan.system,
        loop=order.loop,
        reward=order.reward if reinforces else None,
        credit=order.credit if reinforces else None,
        loss=order.loss if reinforces else None,
        tuning=order.tuning,
        steps=state.step,
        updates=sum(each.update is not None for each in state.steps),
        tasks=order.training,
        rollouts=sum(each.rollouts for each in state.steps),
        unscored=sum(each.unscored for each in state.steps),
        model_calls=calls,
        seconds=round(sum(each.seconds for each in state.steps), 3),
        held_out={each.set: each for each in state.evaluations},
        oracle_assisted=order.plan.assisted,
    )


train = blocking(train_async)
