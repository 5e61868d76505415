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
    view,
)
from runback.cli.help import App, help_if_alone
from runback.cli.spreading import Command
from runback.core.errors import BadInput, RunbackError
from runback.core.text import one_line

_SECTIONS: dict[str, dict[str, Command | App]] = {
    "Solve and grade": {
        "run": run.run,
        "grade": grade.grade,
        "fix": fix.fix,
    },
    "Look at runs": {
        "view": view.view,
        "report": view.report,
        "shell": view.shell,
        "compare": compare.compare,
        "replay": run.replay,
        "taxonomy": taxonomy.taxonomy,
        "import": traces.import_traces,
        "export": export.export,
    },
    "Measure methods and feedback": {
        "methods": methods.methods,
        "channels": methods.channels,
        "sweep": sweep.sweep,
        "lab": lab.app,
    },
    "Improve": {
        "evolve": evolve.evolve,
        "optimize": optimize.optimize,
        "train": train.train,
        "memory": memory.app,
    },
    "Check and make tasks": {
        "audit": audit.audit,
        "harden": harden.harden,
        "synth": synth.synth,
        "curriculum": curriculum.curriculum,
        "prepare": prepare.prepare,
    },
    "The sandbox": {
        "exec": sandbox.execute,
        "doctor": sandbox.doctor,
        "serve": serve.serve,
        "mcp": mcp.mcp,
    },
}

app = App(
    """Run what a language model writes, and tell it what happened.

    Example: runback run starter --model oracle --out runs/first
    """,
    completes=True,
)
for section, commands in _SECTIONS.items():
    for name, command in commands.items():
        if isinstance(command, App):
            app.add_typer(command, name=name, rich_help_panel=section)
        else:
            # What follows the program that `exec` runs is that program's.
            parsing = {"allow_interspersed_args": name != "exec"}
            app.command(name, rich_help_panel=section, context_settings=parsing)(command)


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
    if version:
        from runback.core.release import release

        print("runback", release())
        raise typer.Exit
    if plugins:
        runback.plug_in(*plugins)
    help_if_alone(context)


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
        _fail(_misuse(error), 2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would flush, and fail, again.
        _fail(str(error), 1)
    sys.exit(status)


def _misuse(error: typer.TyperException) -> str:
    """Typer's complaint, in the form of runback's own."""
    message = error.format_message().removesuffix(".")
    if message.startswith("No such option: --plugin"):
        return "--plugin goes before the command"
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "runback"
    return f"{message[:1].lower()}{message[1:]} (see `{command} --help`)"


def _fail(message: str, status: int) -> NoReturn:
    print(f"runback: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
