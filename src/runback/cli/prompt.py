"""A prompt in front of a workspace's shell.

The workspace is a model's work, so it never gets the terminal, and what it prints stays text.
"""

import sys
from contextlib import suppress

from runback.api.steps import Revisited
from runback.core.blocking import Kept
from runback.core.text import one_line, printable
from runback.tasks.shell import why_stopped

_INTERRUPTED = 130
_UNFINISHED = (b"unexpected end of file", b"unexpected EOF", b"delimited by end-of-file")


def converse(kept: Kept[Revisited], seconds: float) -> int:
    """Until `exit` or the end of the input. Returns the last command's status."""
    address, workspace, left_behind = kept.value
    prompts, status = ("", ""), 0
    if sys.stdin.isatty():
        import readline  # noqa: F401  It gives `input` editing and a history.

        prompts = "$ ", "> "
        _say(f"A fork of {address}. Nothing here changes the run. Ctrl-D leaves.")
    for process in left_behind:
        _say(f"It was running then: {process}")
    while True:
        try:
            ran = kept.wait_for(workspace.execute(_command(kept, *prompts), seconds))
        except EOFError:
            return status
        except KeyboardInterrupt:
            print(file=sys.stderr)
            if not sys.stdin.isatty():
                return _INTERRUPTED
            continue
        _show(ran.stdout)
        status = ran.exit_code
        if ran.stopped == "shell":
            return status
        if ran.stopped:
            _say(f"The command {why_stopped(ran.stopped, seconds)}.")


def _command(kept: Kept[Revisited], first: str, further: str) -> str:
    """Its lines, until Bash finds nothing left open."""
    while not (text := input(first)).strip():
        pass
    with suppress(EOFError):
        while _is_open(kept, text):
            text += f"\n{input(further)}"
    return text


def _is_open(kept: Kept[Revisited], text: str) -> bool:
    if (len(text) - len(text.rstrip("\\"))) % 2:
        return True
    parsing = kept.value.workspace.run("LC_ALL=C bash -n", 10, stdin=text.encode(errors="replace"))
    complaint = kept.wait_for(parsing).stderr
    return any(words in complaint for words in _UNFINISHED)


def _show(output: bytes) -> None:
    text = output.decode(errors="backslashreplace").removesuffix("\n")
    for line in text.split("\n") if output else ():
        print("\t".join(map(printable, line.removesuffix("\r").split("\t"))))
    sys.stdout.flush()


def _say(words: str) -> None:
    print(f"runback: {one_line(words)}", file=sys.stderr)
