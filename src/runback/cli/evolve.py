"""`runback evolve`."""

import os
from typing import Annotated, Any

import runback
from runback.cli import completion, options
from runback.cli.common import OF_A_CRITIC, working
from runback.cli.options import option
from runback.core.errors import BadInput


@working(without=OF_A_CRITIC, unread_if="evaluate")
def evolve(
    common: dict[str, Any],
    harness: options.Harness = None,
    method: Annotated[
        str, option("NAME", "How to search. See `runback methods`.", completes=completion.searches)
    ] = "gepa",
    settings: options.Settings = None,
    max_calls: options.MaxCalls = None,
    editor: Annotated[str | None, option("SPEC", "Who edits. [default: the model]")] = None,
    editor_url: Annotated[str | None, option("URL", "Its server; key in EDITOR_API_KEY.")] = None,
    editor_price: options.Price = None,
    editor_temperature: options.Temperature = None,
    editor_max_tokens: options.MaxTokens = None,
    edit: Annotated[
        list[str] | None, option("GLOB", "The files to edit. [default: prompts and skills]")
    ] = None,
    harness_at: options.HarnessAt = None,
    solver: Annotated[
        str, option("NAME[:KEY=VALUE]", "The method for each task.", completes=completion.solvers)
    ] = "auto",
    feedback: options.Feedback = "compile,tests",
    score: Annotated[
        str | None, option("FILE.py:NAME", "Your function of an episode, in the tests' place.")
    ] = None,
    evaluate: Annotated[
        str | None, option("FILE.py:NAME", "Your function of a folder and a row: it runs it all.")
    ] = None,
    call_cost: Annotated[float, option("SHARE", "Of a task's score, for each call.")] = 0,
    split: Annotated[
        str | None, option("N,N,N", "Tasks for training, the gate and the final figure.")
    ] = None,
    finalists: Annotated[int, option("N", "Most candidates that meet the held-out tasks.")] = 3,
    disclose: options.Disclose = "verdict",
    taxonomy: Annotated[
        str | None, option("FILE", "Kinds of failure to guide the edits; or `induce`.")
    ] = None,
) -> None:
    """Improve prompts, skills, a graph or a controller.

    It keeps only what held-out tasks confirm.

    Example: runback evolve made --model anthropic:claude-haiku-4-5 --max-calls 3000 --out evolved
    """
    from msgspec.structs import replace

    if not editor and (editor_url or editor_price):
        raise BadInput("--editor-url and --editor-price need --editor SPEC")
    sampling, connection = common["sampling"], common["connection"]
    if editor:
        sampling = runback.Sampling()
        if editor_url or editor.partition(":")[0] != common["model"].partition(":")[0]:
            key = os.environ.get("EDITOR_API_KEY")
            connection = replace(connection, base_url=editor_url, api_key=key)
    writer = runback.Critic(
        editor or common["model"],
        sampling=replace(sampling, temperature=editor_temperature, max_tokens=editor_max_tokens),
        connection=connection,
        price=options.price_in(editor_price) if editor else common["price"],
    )
    evolved = runback.evolve(
        **common,
        harness=harness,
        method=method,
        settings=options.pairs("--set", settings),
        max_calls=max_calls,
        editor=writer,
        edit=edit or (),
        harness_at=harness_at,
        solver=solver,
        feedback=feedback,
        score=score,
        evaluate=evaluate,
        call_cost=call_cost,
        split=None if split is None else _sizes(split),
        finalists=finalists,
        disclose=disclose,
        taxonomy=taxonomy,
    )
    print(evolved)


def _sizes(text: str) -> tuple[int, int, int]:
    try:
        training, held_out, test = map(int, text.split(","))
    except ValueError:
        raise BadInput(f"--split takes three counts, as in 50,200,100, not {text!r:.40}") from None
    return training, held_out, test
