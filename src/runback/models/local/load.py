"""From a folder to a network on the best device at hand, or to one line that says why not."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from runback.core.blame import described
from runback.core.errors import BadInput, Halt, RunbackError
from runback.core.text import one_line, shorten
from runback.models.local.download import Files
from runback.models.local.linear import pack_linear_layers
from runback.models.local.template import Template


def load(name: str, files: Files) -> tuple[PreTrainedModel, Template]:
    """For sampling only: an adapter is merged in, and the layers are laid out for speed."""
    network, tokenizer = read(name, files)
    if files.adapter:
        with loading(name):
            network = adapted(network, files.adapter).merge_and_unload()
    if network.device.type == "cpu":
        pack_linear_layers(network)
    return network, Template(tokenizer)


def read(name: str, files: Files, copies: int = 1) -> tuple[PreTrainedModel, Any]:
    """The network without its adapter, and its tokenizer, if there is room for so many copies."""
    folder = files.folder
    if not (folder / "config.json").is_file():
        raise BadInput(f"{name} holds no model: it has no config.json")
    with loading(name):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        has_own = files.adapter and (files.adapter / "tokenizer_config.json").is_file()
        home = files.adapter if has_own else folder
        tokenizer = AutoTokenizer.from_pretrained(home, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise BadInput(f"{name} has no chat template: use an instruction-tuned model")
        return _network(name, folder, config, copies), tokenizer


def adapted(network: PreTrainedModel, adapter: Path, *, trainable: bool = False) -> Any:
    from peft import PeftModel  # It is slow to import.

    if not (adapter / "adapter_model.safetensors").is_file():
        raise BadInput(f"{adapter} has no adapter_model.safetensors")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*missing adapter keys")  # Or it would go on without.
        try:
            return PeftModel.from_pretrained(network, adapter, is_trainable=trainable)
        except (KeyError, TypeError) as error:
            why = f"PEFT cannot use a value in its adapter_config.json ({described(error)})"
            raise BadInput(f"cannot load {adapter}: {why}") from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except RunbackError:
        raise
    except Exception as error:  # Each file format has a parser with errors of its own.
        if out_of_memory(error):
            raise Halt(f"too little memory to load {name}: use a smaller model") from error
        if "trust_remote_code" in str(error):
            raise BadInput(f"{name} needs code of its own, which runback does not run") from error
        raise BadInput(f"cannot load {name}: {shorten(one_line(str(error)), 300)}") from error


def out_of_memory(error: Exception) -> bool:
    # On the CPU and on MPS torch raises a bare RuntimeError.
    phrases = ("out of memory", "allocate memory")
    return isinstance(error, MemoryError) or any(p in str(error).lower() for p in phrases)


def _network(name: str, folder: Path, config: Any, copies: int) -> PreTrainedModel:
    gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else None
    if not gpu:
        _require_memory(name, config, copies)
    # On a CPU, bfloat16 is slow without special instructions, and rounds so coarsely that a
    # reply would change with its neighbours in the batch.
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype="auto" if gpu else torch.float32,
        trust_remote_code=False,
        output_loading_info=True,
    )
    network, report = loaded
    if missing := report["missing_keys"]:  # transformers fills them with noise and goes on.
        raise BadInput(f"{name} lacks {len(missing)} of its weights, such as {min(missing)}")
    if gpu:
        network.to(gpu)
    return network  # type: ignore[no-any-return]


def _require_memory(name: str, config: Any, copies: int) -> None:
    """Linux does not refuse memory that it lacks: it kills the process, without a word."""
    try:
        fields = Path("/proc/meminfo").read_text().split()
        available = 1024 * int(fields[fields.index("MemAvailable:") + 1])
    except (OSError, ValueError):
        return
    with torch.device("meta"):
        outline = AutoModelForCausalLM.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]
    if (needed := 4 * copies * outline.num_parameters()) > available:
        raise Halt(
            f"too little memory to load {name}: it needs {needed / 1e9:.1f} GB "
            f"and {available / 1e9:.1f} GB is free"
        )


@contextmanager
def quietly() -> Iterator[None]:
    """Keep transformers off the progress display: its warnings for good, its bars for now."""
    logging: Any = transformers.logging
    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        logging.set_verbosity_error()
    had_bars = logging.is_progress_bar_enabled()
    if had_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:  # The same switch governs the next download's bar.
            logging.enable_progress_bar()
