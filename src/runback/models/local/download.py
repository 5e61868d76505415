"""From a model's name to a folder that holds its files. All use of the network is here."""

import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import huggingface_hub as hub
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import logging, validate_repo_id  # type: ignore[attr-defined]

from runback.core.errors import BadInput, Halt
from runback.core.text import one_line, shorten

_CONFIG, _ADAPTER = "config.json", "adapter_config.json"


class Files(NamedTuple):
    folder: Path
    source: str
    """That of the whole weights: a repository's name, or an absolute path."""
    adapter: Path | None = None
    """A PEFT folder that goes on top of them."""


def files_of(name: str, checkpoint: Callable[[], None]) -> Files:
    folder, adapter = download(name, checkpoint), None
    if (folder / _ADAPTER).is_file() and not (folder / _CONFIG).is_file():
        try:
            base = json.loads((folder / _ADAPTER).read_bytes())["base_model_name_or_path"]
        except (OSError, ValueError, RecursionError) as error:
            raise BadInput(f"cannot read {_ADAPTER} in {name}: {error}") from None
        except (KeyError, TypeError):
            base = None
        if not (base and isinstance(base, str)):
            raise BadInput(f"{name} is an adapter, and its {_ADAPTER} names no base model")
        try:
            name, folder, adapter = base, download(base, checkpoint), folder
        except BadInput as error:
            raise BadInput(f"cannot load the model that {name} adapts: {error}") from error
    return Files(
        folder, str(folder.resolve()) if folder == Path(name).expanduser() else name, adapter
    )


def download(name: str, checkpoint: Callable[[], None]) -> Path:
    """The folder `name`, or else that repository's folder in the Hugging Face cache.

    `checkpoint` is called before each file, and may raise to stop the download.
    """
    if os.path.isdir(folder := os.path.expanduser(name)):
        return Path(folder)
    if "HF_HUB_VERBOSITY" not in os.environ:
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    warnings.filterwarnings("ignore", "Not enough free disk space")  # The error follows.
    try:
        validate_repo_id(name)
        siblings = hub.model_info(name, timeout=10).siblings or []
        # One by one: the interpreter would not exit before `snapshot_download`'s pool is done.
        for file in _needed(name, [sibling.rfilename for sibling in siblings]):
            checkpoint()
            path = hub.hf_hub_download(name, file)
        return Path(path).parent
    except BadInput:
        raise
    except GatedRepoError as error:
        raise BadInput(
            f"{name} is gated: accept its terms on the Hugging Face hub, then run `hf auth login`"
        ) from error
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise BadInput(
            f"{name!r} is neither a folder nor a model on the Hugging Face hub "
            "(for a private model, run `hf auth login`)"
        ) from error
    except Exception as error:  # The hub lets the errors of its HTTP and Xet clients through.
        configs = (hub.try_to_load_from_cache(name, each) for each in (_CONFIG, _ADAPTER))
        for cached in (Path(config).parent for config in configs if isinstance(config, str)):
            if any(cached.glob("*.safetensors")) or any(cached.glob("pytorch_model*.bin")):
                return cached
        cause = shorten(one_line(str(error)), 200) or type(error).__name__
        raise Halt(f"cannot download {name} from the Hugging Face hub: {cause}") from error


def _needed(name: str, files: list[str]) -> list[str]:
    """One copy of the weights, and the small files beside them. No code."""
    files = [file for file in files if "/" not in file]
    if _CONFIG not in files and {_ADAPTER, "adapter_model.safetensors"} <= set(files):
        return ["adapter_model.safetensors", _ADAPTER]
    weights = [f for f in files if f.startswith("model") and f.endswith(".safetensors")]
    weights = weights or [f for f in files if f.startswith("pytorch_model") and f.endswith(".bin")]
    if not weights or _CONFIG not in files:
        raise BadInput(f"{name} holds no model in transformers' format ({_CONFIG} and weights)")
    small = [f for f in files if f.endswith((".json", ".jinja", ".txt", ".model")) and f != _CONFIG]
    # The configuration comes last, so that finding it in the cache means that the rest is there.
    return [*small, *weights, _CONFIG]
