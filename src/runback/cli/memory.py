"""`runback memory`: looking into a memory, and changing it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from runback.cli import options
from runback.cli.help import App
from runback.cli.options import AsJson, option

if TYPE_CHECKING:
    from runback.memory.entries import Entry

app = App(
    "List, search, edit and prune what runs have remembered.\n\n"
    "Example: runback memory list notes.db"
)

File = Annotated[Path, Argument(metavar="FILE", help="The memory.")]
Id = Annotated[int, Argument(metavar="ID", help="An entry's.")]
When = Annotated[str | None, option("TEXT", "When it applies. It is found by this.")]
Type = Literal["success", "failure", "fact", "strategy", "workflow", "rule", "skill"]


@app.command("list")
def list_entries(
    file: File,
    type: Annotated[Type | None, Option(help="Only these.")] = None,
    limit: Annotated[int | None, option("N", "Only so many.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the entries, the most useful first.

    Example: runback memory list notes.db --type rule
    """
    from runback.memory import upkeep

    _show(upkeep.listed(file, type, limit), as_json)


@app.command()
def search(
    file: File,
    query: Annotated[str, Argument(metavar="TEXT", help="Plain words, or a whole task.")],
    limit: Annotated[int, option("N", "Only so many.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the entries for a task with this text.

    They are in the order in which `run --recall N` takes them.

    Example: runback memory search notes.db "parse a date"
    """
    from runback.memory import upkeep

    _show([found.entry for found in upkeep.search(file, query, limit)], as_json)


@app.command()
def show(file: File, number: Id) -> None:
    """Show one entry in full.

    Example: runback memory show notes.db 7
    """
    from runback.memory.store import Store
    from runback.report.memory import page

    with Store(file, "ro") as store:
        print(page(store.entry(number)))


@app.command()
def add(
    file: File,
    text: Annotated[str, Argument(metavar="TEXT", help="What the model is told.")],
    when: When = None,
    type: Annotated[
        Literal["rule", "fact", "strategy", "workflow"], Option(help="What kind of entry it is.")
    ] = "rule",
) -> None:
    """Add an entry of your own.

    Example: runback memory add notes.db "Dates are ISO 8601." --when "a task has dates"
    """
    from runback.memory import upkeep
    from runback.memory.entries import Lesson

    _show([upkeep.add(file, Lesson(type=type, text=text, cue=when or ""))])


@app.command()
def edit(
    file: File,
    number: Id,
    text: Annotated[str | None, option("TEXT", "What the model is told.", "--text")] = None,
    when: When = None,
    utility: Annotated[float | None, option("U", "From -1 to 1.")] = None,
) -> None:
    """Change an entry.

    Example: runback memory edit notes.db 7 --text "Sort before you group." --utility 0
    """
    from runback.memory import upkeep

    _show([upkeep.edit(file, number, utility, text=text, cue=when)])


@app.command()
def remove(
    file: File, numbers: Annotated[list[int], Argument(metavar="ID...", help="The entries'.")]
) -> None:
    """Delete entries.

    Example: runback memory remove notes.db 7 12
    """
    from runback.memory import upkeep

    _show(upkeep.remove(file, numbers))


@app.command()
def prune(
    file: File,
    below: Annotated[float, option("U", "The utility below which an entry goes.")] = -0.5,
    uses: Annotated[int, option("N", "It must have been recalled so often.")] = 3,
    keep: Annotated[int | None, option("N", "Then keep only the N most useful.")] = None,
    dry_run: options.DryRun = False,
) -> None:
    """Delete the entries that have not helped, and list them.

    Example: runback memory prune notes.db --below -0.3 --dry-run
    """
    from runback.memory import upkeep
    from runback.memory.store import Pruning

    _show(upkeep.prune(file, Pruning(below, uses), keep, dry_run=dry_run))


@app.command("import")
def import_skills(
    file: File, folder: Annotated[Path, Argument(metavar="DIR", help="A skill, or many.")]
) -> None:
    """Add skills from SKILL.md folders.

    Each replaces any of the same name.

    Example: runback memory import notes.db .claude/skills
    """
    from runback.memory import exchange

    _show(exchange.import_skills(file, folder))


@app.command("export")
def export_skills(
    file: File, folder: Annotated[Path, Argument(metavar="DIR", help="Gets a folder for each.")]
) -> None:
    """Write the skills as SKILL.md folders.

    Example: runback memory export notes.db skills
    """
    from runback.core.text import printable
    from runback.memory import exchange

    written = exchange.export_skills(file, folder)
    print("\n".join(printable(str(path)) for path in written) or "No skills.")


@app.command()
def embed(
    file: File,
    model: Annotated[
        str, Argument(metavar="[MODEL]", help="A repository or a folder; none for full text again.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
) -> None:
    """Find its entries by embeddings from now on.

    It needs the extra `embeddings`.

    Example: runback memory embed notes.db
    """
    from runback.memory import upkeep

    upkeep.embed(file, None if model == "none" else model)


def _show(entries: Sequence["Entry"], as_json: bool = False) -> None:
    from runback.report.memory import listing, row

    print(json.dumps([row(each) for each in entries], indent=2) if as_json else listing(entries))
