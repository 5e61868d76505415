"""`runback train`."""

from typing import Annotated, Any

from typer import Option

import runback
from runback.cli import options
from runback.cli.common import OF_A_BUDGET, OF_A_CRITIC, working
from runback.cli.groups import second_model
from runback.cli.options import option
from runback.core.errors import BadInput

_PART = "NAME[:KEY=VALUE]"
_UNUSED = (*OF_A_CRITIC, *OF_A_BUDGET, "agent", "price", "base_url", "turns", "concurrency")


@working(without=_UNUSED, loads=True)
def train(
    common: dict[str, Any],
    held_out: Annotated[
        list[str] | None,
        option(
            "TASKS|N", "Other tasks to measure on, or how many to split off. [default: a fifth]"
        ),
    ] = None,
    loop: Annotated[str, option(_PART, "How it learns. See `runback methods`.")] = "rl",
    reward: Annotated[str | None, option(_PART, "[default: pass-fail]")] = None,
    credit: Annotated[str | None, option(_PART, "[default: group-relative]")] = None,
    loss: Annotated[str | None, option(_PART, "[default: grpo]")] = None,
    steps: Annotated[int, option("N", "A resume may raise it.")] = 100,
    batch: Annotated[int, option("N", "Tasks in each step.")] = 4,
    samples: Annotated[int, option("N", "Episodes on each of them.")] = 8,
    turns: Annotated[
        int | None, option("N", "Most replies in an episode. [default: 1; agents: 30]")
    ] = None,
    feedback: options.Feedback = "compile,tests",
    rank: Annotated[int, option("N", "Of LoRA; 0 trains all the weights.")] = 16,
    learning_rate: Annotated[float | None, option("RATE", "[default: 3e-4; rank 0: 1e-5]")] = None,
    epochs: Annotated[int, option("N", "Updates on each step's episodes.")] = 1,
    curriculum: Annotated[
        bool, Option("--curriculum", help="Draw the tasks that have most to teach.")
    ] = False,
    group: options.Group = None,
    partner: Annotated[
        str | None, option("SPEC", "A model that is not trained: a teacher, generator or critic.")
    ] = None,
    partner_url: Annotated[str | None, option("URL", "Its server; key in PARTNER_API_KEY.")] = None,
    partner_price: options.Price = None,
    partner_temperature: options.Temperature = None,
    partner_max_tokens: options.MaxTokens = None,
    evaluate_every: Annotated[int, option("N", "Steps between evaluations.")] = 25,
    save_every: Annotated[int, option("N", "Steps between checkpoints.")] = 10,
    concurrency: Annotated[
        int | None, option("N", "Replies sampled at once. [default: a step's, up to 64]")
    ] = None,
    pack_tokens: Annotated[
        int | None, option("N", "In one backward pass. [default: 640; on a GPU, 2048]")
    ] = None,
) -> None:
    """Train a model's weights on what its programs did.

    It is measured on held-out tasks. It needs the extra `train`.

    Example: runback train made --model hf:HuggingFaceTB/SmolLM2-135M-Instruct --out trained
    """
    load, connection = common.pop("load"), common.pop("connection")
    its = (partner_url, partner_price, partner_temperature, partner_max_tokens)
    other = second_model("partner", connection, partner, *its)
    if group and not curriculum:
        raise BadInput("--group needs --curriculum")
    count = next((name for name in held_out or () if name.isdecimal()), None)
    if count and len(held_out or ()) > 1:
        raise BadInput(f"--held-out {count} splits the tasks, so no other can go with it")
    trained = runback.train(
        **common,
        held_out=int(count) if count else {name: load(name) for name in held_out or ()} or None,
        loop=loop,
        reward=reward,
        credit=credit,
        loss=loss,
        steps=steps,
        batch=batch,
        samples=samples,
        turns=turns,
        feedback=feedback,
        tuning=runback.Tuning(rank=rank, learning_rate=learning_rate, epochs=epochs),
        curriculum=curriculum and options.grouping(group),
        partner=other,
        evaluate_every=evaluate_every,
        save_every=save_every,
        concurrency=concurrency,
        pack_tokens=pack_tokens,
    )
    print(trained)
