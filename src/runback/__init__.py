"""Run what a language model writes, tell it what happened, and use that to make it better.

The names here are the public interface. Each is imported on first use, so that the command
starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runback import channels as channels
    from runback import kinds as kinds
    from runback import lab as lab
    from runback import methods as methods
    from runback.api.audit import audit, audit_async
    from runback.api.compare import compare
    from runback.api.curriculum import Curriculum
    from runback.api.evolve import evolve, evolve_async
    from runback.api.export import Exported, export
    from runback.api.fix import Fix, fix, fix_async
    from runback.api.grading import grade, grade_async
    from runback.api.gym import as_gymnasium
    from runback.api.harden import harden, harden_async
    from runback.api.memory import Memory
    from runback.api.optimize import optimize, optimize_async
    from runback.api.options import Critic
    from runback.api.plugins import plug_in
    from runback.api.prepare import prepare, prepare_async
    from runback.api.report import write_report, write_report_async
    from runback.api.runs import replay, replay_async, run, run_async
    from runback.api.sweep import Sweep, sweep, sweep_async
    from runback.api.synth import synth, synth_async
    from runback.api.taxonomy import taxonomy, taxonomy_async
    from runback.api.traces import import_traces
    from runback.api.train import train, train_async
    from runback.api.workspaces import Executed, Workspace, workspace
    from runback.core.budget import Budget
    from runback.core.chat import Message, Model, Reply, Request, Sampling, Tool, ToolCall, Usage
    from runback.core.errors import BadInput, Halt, Mismatch, ModelFault, RunbackError
    from runback.core.execution import Limits, Ray
    from runback.evolution.programs.optimization import Optimized
    from runback.evolution.summary import Evolved
    from runback.evolution.taxonomy.codes import Taxonomy
    from runback.generate.audit.findings import Audit
    from runback.generate.harden.outcome import Hardening
    from runback.generate.synth.tally import Yield
    from runback.models.connection import Connection
    from runback.models.price import Price
    from runback.models.scripted import Scripted
    from runback.runs.comparison import Comparison
    from runback.runs.grading import Estimate, Graded, pass_at_k
    from runback.runs.summary import Summary
    from runback.tasks.formats.harbor import write_harbor
    from runback.tasks.gym.make import gym_task
    from runback.tasks.load import TaskSet, load_tasks, task
    from runback.tasks.problem import Problem
    from runback.tasks.tools.make import tool_task
    from runback.training.records import Trained
    from runback.training.tuning import Tuning

__all__ = [
    "Audit",
    "BadInput",
    "Budget",
    "Comparison",
    "Connection",
    "Critic",
    "Curriculum",
    "Estimate",
    "Evolved",
    "Executed",
    "Exported",
    "Fix",
    "Graded",
    "Halt",
    "Hardening",
    "Limits",
    "Memory",
    "Message",
    "Mismatch",
    "Model",
    "ModelFault",
    "Optimized",
    "Price",
    "Problem",
    "Ray",
    "Reply",
    "Request",
    "RunbackError",
    "Sampling",
    "Scripted",
    "Summary",
    "Sweep",
    "TaskSet",
    "Taxonomy",
    "Tool",
    "ToolCall",
    "Trained",
    "Tuning",
    "Usage",
    "Workspace",
    "Yield",
    "as_gymnasium",
    "audit",
    "audit_async",
    "compare",
    "evolve",
    "evolve_async",
    "export",
    "fix",
    "fix_async",
    "grade",
    "grade_async",
    "gym_task",
    "harden",
    "harden_async",
    "import_traces",
    "load_tasks",
    "optimize",
    "optimize_async",
    "pass_at_k",
    "plug_in",
    "prepare",
    "prepare_async",
    "replay",
    "replay_async",
    "run",
    "run_async",
    "sweep",
    "sweep_async",
    "synth",
    "synth_async",
    "task",
    "taxonomy",
    "taxonomy_async",
    "tool_task",
    "train",
    "train_async",
    "workspace",
    "write_harbor",
    "write_report",
    "write_report_async",
]

_HOMES = {
    "api.audit": ("audit", "audit_async"),
    "api.compare": ("compare",),
    "api.curriculum": ("Curriculum",),
    "api.evolve": ("evolve", "evolve_async"),
    "api.export": ("Exported", "export"),
    "api.fix": ("Fix", "fix", "fix_async"),
    "api.grading": ("grade", "grade_async"),
    "api.gym": ("as_gymnasium",),
    "api.harden": ("harden", "harden_async"),
    "api.memory": ("Memory",),
    "api.optimize": ("optimize", "optimize_async"),
    "api.options": ("Critic",),
    "api.plugins": ("plug_in",),
    "api.prepare": ("prepare", "prepare_async"),
    "api.report": ("write_report", "write_report_async"),
    "api.runs": ("replay", "replay_async", "run", "run_async"),
    "api.sweep": ("Sweep", "sweep", "sweep_async"),
    "api.synth": ("synth", "synth_async"),
    "api.taxonomy": ("taxonomy", "taxonomy_async"),
    "api.traces": ("import_traces",),
    "api.train": ("train", "train_async"),
    "api.workspaces": ("Executed", "Workspace", "workspace"),
    "core.budget": ("Budget",),
    "core.chat": ("Message", "Model", "Reply", "Request", "Sampling", "Usage", "Tool", "ToolCall"),
    "core.errors": ("BadInput", "Halt", "Mismatch", "ModelFault", "RunbackError"),
    "core.execution": ("Limits", "Ray"),
    "evolution.programs.optimization": ("Optimized",),
    "evolution.summary": ("Evolved",),
    "evolution.taxonomy.codes": ("Taxonomy",),
    "generate.audit.findings": ("Audit",),
    "generate.harden.outcome": ("Hardening",),
    "generate.synth.tally": ("Yield",),
    "models.connection": ("Connection",),
    "models.price": ("Price",),
    "models.scripted": ("Scripted",),
    "runs.comparison": ("Comparison",),
    "runs.grading": ("Estimate", "Graded", "pass_at_k"),
    "runs.summary": ("Summary",),
    "tasks.formats.harbor": ("write_harbor",),
    "tasks.gym.make": ("gym_task",),
    "tasks.load": ("TaskSet", "load_tasks", "task"),
    "tasks.problem": ("Problem",),
    "tasks.tools.make": ("tool_task",),
    "training.records": ("Trained",),
    "training.tuning": ("Tuning",),
}


def _imported(name: str) -> Any:
    if name in ("channels", "kinds", "lab", "methods"):
        return import_module(f"runback.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"runback.{home}"), name)
    raise AttributeError(f"module 'runback' has no attribute {name!r}")


if not TYPE_CHECKING:  # Or a misspelt name would pass as `Any`.
    __getattr__ = _imported


def __dir__() -> list[str]:
    return __all__
