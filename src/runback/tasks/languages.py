"""The languages that programs may be in: how each is named, compiled and started."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from runback.core.errors import BadInput
from runback.core.execution import Command
from runback.tasks import toolchains
from runback.tasks.problem import Need


class Language(NamedTuple):
    """Records hold its `name`, and look it up with `language_named`."""

    name: str
    """Also its tag on a fence."""
    title: str
    aliases: tuple[str, ...]
    """Its other names and tags, in lower case."""
    source: str
    """What a lone source file is called."""
    compile: str
    """Shell. `$main` is where the program starts, and `$@` any extra flags."""
    run: str
    """Shell, with `$main` and `$memory`, in MB."""
    toolchain: str
    """What to install."""
    probe: str
    prefix: Callable[[], Path | None]
    out_of_memory: str
    """A pattern for what it says, on standard error, as it dies for lack of memory."""
    interpreted: bool = False
    """If so the sources run, and `compile` only checks them. If not it fills the folder `out`."""
    runtime_mb: int = 0
    runtime_threads: int = 0
    """What its virtual machine takes, which is allowed on top of a program's limits."""

    @property
    def need(self) -> Need:
        return _need(self)


PYTHON = Language(
    name="python",
    title="Python",
    aliases=("py", "python3", "py3"),
    source="main.py",
    compile='python -m py_compile "$main"',
    run='python "$main"',
    toolchain="python",
    probe="python --version",
    prefix=lambda: None,  # The sandbox always shows the interpreter that runs runback.
    out_of_memory=r"^\S*MemoryError\b",
    interpreted=True,
)

CPP = Language(
    name="cpp",
    title="C++",
    aliases=("c++", "cxx", "cc", "cplusplus"),
    source="main.cpp",
    compile='g++ -std=gnu++2a -O2 -pipe -pthread -s -w -fmax-errors=5 -o out/main *.cpp "$@"',
    run="./main",
    toolchain="g++ (apt install g++)",
    probe="echo '#include <cstddef>' | g++ -x c++ -fsyntax-only -",
    prefix=lambda: toolchains.prefix_of("g++"),
    out_of_memory=r"^terminate called after throwing an instance of 'std::bad_alloc'",
)

JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    aliases=("js", "node", "nodejs", "mjs", "cjs"),
    source="main.js",
    compile='node --check "$main"',
    run='node --stack-size=65500 --max-old-space-size=$memory --v8-pool-size=1 "$main"',
    toolchain="node (apt install nodejs)",
    probe="node --version",
    prefix=toolchains.node_prefix,
    out_of_memory=r"^FATAL ERROR: .*out of memory|^RangeError: Array buffer allocation failed",
    interpreted=True,
    runtime_mb=64,
    runtime_threads=8,
)

# Left alone, a JVM sizes its heap and its pools of threads to the host, and not to the limits.
_JVM = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:ActiveProcessorCount=1", "-Xms16m")
_JAVAC = (*_JVM, "-Xmx1g", "-Xss16m", "-XX:TieredStopAtLevel=1")

JAVA = Language(
    name="java",
    title="Java",
    aliases=(),
    source="Main.java",
    compile=f"javac -J{' -J'.join(_JAVAC)} -encoding UTF-8 -proc:none -nowarn -Xmaxerrs 5"
    ' -d out "$@" *.java',
    # -Xss alone would reserve as much for each of the JVM's own threads as for the main one.
    run=f"java {' '.join(_JVM)} -Xmx${{memory}}m -Xss256m -XX:ThreadStackSize=8192"
    ' -cp . "${main%.java}"',
    toolchain="a JDK (apt install default-jdk-headless)",
    probe=f"javac -J{' -J'.join(_JAVAC)} -version",
    prefix=toolchains.java_prefix,
    out_of_memory=r"\bjava\.lang\.OutOfMemoryError\b(?!: unable to create)",
    runtime_mb=128,
    runtime_threads=16,
)

RUST = Language(
    name="rust",
    title="Rust",
    aliases=("rs",),
    source="main.rs",
    compile="rustc --edition 2021 -O -C codegen-units=1 -C strip=symbols -A warnings"
    ' -o out/main "$main" "$@"',
    run="./main",
    toolchain="rustc and a C linker (rustup, or apt install rustc)",
    probe="rustc --version && cc --version",
    prefix=toolchains.rust_prefix,
    out_of_memory=r"^memory allocation of \d+ bytes failed",
)

LANGUAGES = (PYTHON, CPP, JAVASCRIPT, JAVA, RUST)

_BY_NAME = {name: each for each in LANGUAGES for name in (each.name, *each.aliases)}


def language_named(name: str) -> Language:
    if language := _BY_NAME.get(name.strip().lower()):
        return language
    known = ", ".join(each.name for each in LANGUAGES)
    raise BadInput(f"{name!r:.40} is not a known language; those are: {known}")


def installed_toolchains() -> list[Path]:
    """Those on this machine that lie outside the system folders."""
    return sorted({prefix for each in LANGUAGES if (prefix := each.need.prefix)})


@cache
def _need(language: Language) -> Need:
    return Need(language.toolchain, Command(("sh", "-c", language.probe)), language.prefix())
