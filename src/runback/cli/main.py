"""The `runback` command, and how errors become one line and an exit status."""

import io
import logging
import os
import sys
from typing import Annotated, NoReturn

import typer

import runback
from runback.cli import (
    audit,
    compare,
    curriculum,
    evolve,
    export,
    fix,
    grade,
    harden,
    lab,
    mcp,
    memory,
    methods,
    optimize,
    prepare,
    run,
    sandbox,
    serve,
    sweep,
    synth,
    taxonomy,
    traces,
    train,
)
from runback.core.errors import BadInput, RunbackError
from runback.core.text import one_line

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
app.command()(run.run)
app.command()(run.replay)
app.command()(sweep.sweep)
app.add_typer(lab.app, name="lab")
app.command()(compare.compare)
app.add_typer(memory.app, name="memory")
app.command()(evolve.evolve)
app.command()(taxonomy.taxonomy)
app.command()(optimize.optimize)
app.command()(grade.grade)
app.command()(audit.audit)
app.command()(harden.harden)
app.command()(synth.synth)
app.command()(curriculum.curriculum)
app.command()(train.train)
app.command()(export.export)
app.command("import")(traces.import_traces)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(fix.fix)
app.command()(prepare.prepare)
app.command("exec", context_settings={"allow_interspersed_args": False})(sandbox.execute)
app.command()(sandbox.doctor)
app.command()(methods.methods)
app.command()(methods.channels)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    plugins: Annotated[
        list[str] | None,
        typer.Option(
            "--plugin",
            metavar="FILE.py",
            help="Import your own methods, channels or kinds of task. A module will do too.",
        ),
    ] = None,
) -> None:
    """Run what a language model writes, and tell it what happened."""
    if version:
        from runback.core.release import release

        print("runback", release())
        raise typer.Exit
    if plugins:
        runback.plug_in(*plugins)
    if context.invoked_subcommand is None:
        print(context.get_help())


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"runback: warning: {one_line(record.getMessage())}", file=sys.stderr)


def main() -> NoReturn:
    logging.getLogger("runback").addHandler(_Warnings())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a locale that is not UTF-8.
    try:
        status = app(prog_name="runback", standalone_mode=False)
        sys.stdout.flush()
    except RunbackError as error:
        _fail(str(error), 2 if isinstance(error, BadInput) else 1)
    except typer.TyperException as error:
        message = error.format_message()
        is_late = message.startswith("No such option: --plugin")
        _fail("--plugin goes before the command" if is_late else f"{message} (see --help)", 2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would flush, and fail, again.
        _fail(str(error), 1)
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    print(f"runback: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
