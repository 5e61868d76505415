"""How help is laid out: commands and flags in sections, and examples that can be pasted."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

from typer import Context, Typer
from typer.core import TyperCommand, TyperGroup

EXAMPLE = "Example: "

F = TypeVar("F", bound=Callable[..., Any])
Row = tuple[str, str]
# Typer keeps the classes of contexts and formatters private.
_Context: TypeAlias = Any
_Formatter: TypeAlias = Any


class App(Typer):
    def __init__(self, help: str, *, completes: bool = False) -> None:
        super().__init__(
            cls=_Group,
            help=help,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            add_completion=completes,
            invoke_without_command=True,
            callback=help_if_alone,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def command(self, name: str | None = None, **settings: Any) -> Callable[[F], F]:
        return super().command(name, cls=_Command, **settings)


def help_if_alone(context: Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


class _Command(TyperCommand):
    def format_help_text(self, ctx: _Context, formatter: _Formatter) -> None:
        _write_text(self.help, formatter)

    def format_options(self, ctx: _Context, formatter: _Formatter) -> None:
        rows = []
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                plain = "Arguments" if parameter.param_type_name == "argument" else "Options"
                rows.append((_section_of(parameter) or plain, row))
        _write_sections(sorted(rows, key=lambda row: row[0] != "Arguments"), formatter)


class _Group(TyperGroup):
    def format_help_text(self, ctx: _Context, formatter: _Formatter) -> None:
        _write_text(self.help, formatter)

    def format_commands(self, ctx: _Context, formatter: _Formatter) -> None:
        width = max(map(len, self.commands))
        rows = [
            (_section_of(each) or "Commands", (name.ljust(width), _paragraphs(each.help)[0]))
            for name, each in self.commands.items()
        ]
        _write_sections(rows, formatter)


def _section_of(command_or_flag: object) -> str | None:
    section = getattr(command_or_flag, "rich_help_panel", None)
    return section if isinstance(section, str) else None


def _paragraphs(text: str | None) -> list[str]:
    return inspect.cleandoc(text or "").split("\n\n")


def _write_text(text: str | None, formatter: _Formatter) -> None:
    for paragraph in _paragraphs(text):
        formatter.write_paragraph()
        with formatter.indentation():
            # Click does not wrap what follows a backspace.
            formatter.write_text(f"\b\n{paragraph}" if paragraph.startswith(EXAMPLE) else paragraph)


def _write_sections(rows: Iterable[tuple[str, Row]], formatter: _Formatter) -> None:
    sections = defaultdict[str, list[Row]](list)
    for title, row in rows:
        sections[title].append(row)
    for title, members in sections.items():
        with formatter.section(title):
            formatter.write_dl(members)
