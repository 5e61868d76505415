"""Known sets of tasks, fetched by name from the Hugging Face hub and kept in its cache."""

from pathlib import Path

from runback.core.errors import BadInput, Halt
from runback.core.release import installing

_LANGUAGES = {"python": "py", "cpp": "cpp", "js": "js", "java": "java", "rust": "rs"}

KNOWN_SETS = {
    "humaneval": "openai/openai_humaneval/openai_humaneval/test-*.parquet",
    "humaneval+": "evalplus/humanevalplus/data/test-*.parquet",
    "mbpp": "google-research-datasets/mbpp/full/test-*.parquet",
    "mbpp-sanitized": "google-research-datasets/mbpp/sanitized/test-*.parquet",
    "mbpp+": "evalplus/mbppplus/data/test-*.parquet",
    "bigcodebench": "bigcode/bigcodebench/data/v0.1.4-*.parquet",
    "apps": "codeparrot/apps/test.jsonl",
    "codecontests": "deepmind/code_contests/data/test-*.parquet",
    "livecodebench": "livecodebench/code_generation_lite/test*.jsonl",
    "gsm8k": "openai/gsm8k/main/test-*.parquet",
    "gsm8k-train": "openai/gsm8k/main/train-*.parquet",
    "math-500": "HuggingFaceH4/MATH-500/test.jsonl",
    **{
        f"humanevalpack-{name}": f"bigcode/humanevalpack/{name}/test-*.parquet"
        for name in _LANGUAGES
    },
    **{
        f"multipl-e-{name}": f"nuprl/MultiPL-E/humaneval-{suffix}/test-*.parquet"
        for name, suffix in _LANGUAGES.items()
        if name != "python"
    },
}


def fetch(location: str) -> list[Path]:
    """The files that match `OWNER/DATASET/PATTERN`, in order of name."""
    if location.count("/") < 2 or ".." in location or "//" in location:
        raise BadInput(f"a set on the hub is named hf:OWNER/DATASET/FILES, not hf:{location}")
    owner, name, pattern = location.split("/", 2)
    try:
        from huggingface_hub import errors, snapshot_download
    except ImportError:
        raise BadInput(f"loading tasks from the hub needs an extra: {installing('data')}") from None
    try:
        folder = snapshot_download(f"{owner}/{name}", repo_type="dataset", allow_patterns=pattern)
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise BadInput(f"the hub has no data set {owner}/{name} that you may read") from None
    except Exception as error:  # Its HTTP client's errors have no common base with its own.
        raise Halt(f"cannot fetch {owner}/{name} from the hub: {error}") from None
    if not (files := sorted(filter(Path.is_file, Path(folder).glob(pattern or "*")))):
        raise BadInput(f"{owner}/{name} on the hub has no file that matches {pattern}")
    return files
