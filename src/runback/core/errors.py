"""Every error that runback raises on purpose, named for whose fault it is and what follows."""


class RunbackError(Exception):
    """The root. The message is one line that names the cause and, where there is one, the cure."""


class BadInput(RunbackError):
    """The user's files or arguments are wrong. The command exits with status 2."""


class Halt(RunbackError):
    """No episode can go on: a wrong key, a full disk, no isolation. The run stops, resumably."""


class Mismatch(RunbackError):
    """A replay derived something other than what the run recorded."""


class BudgetSpent(RunbackError):
    """The episode may call the model no more. A solver returns its best answer so far."""


class WindowFull(BudgetSpent):
    """The model's own replies have filled its window. A shorter conversation may still fit."""


class FeedbackLost(RunbackError):
    """A channel has failed to give its feedback. The episode goes on without, and records why."""


class Fault(RunbackError):
    """Our failure, not the answer's. The episode is unscored, and a resume tries it again."""


class ModelFault(Fault):
    """The provider gave no usable reply."""


class ContextFull(ModelFault):
    """The conversation does not fit the model's context window."""


class CostCapReached(Fault):
    """One more call could take the run past its cap on cost."""


class SandboxFault(Fault):
    """The sandbox broke while it ran a program."""


class VerifierFault(Fault):
    """The task's tests break whatever the answer is."""


class AgentFault(Fault):
    """The user's own agent failed before the model had answered it."""


class PluginFault(Fault):
    """The user's own method, channel or kind of task raised, or gave back a wrong thing."""


class Unrecorded(Fault):
    """An effect is missing from the journal, and the run may only read."""


def refuse_below_one(**counts: int | None) -> None:
    """Each is an argument by its name. `None` is one that was not given."""
    for name, count in counts.items():
        if count is not None and count < 1:
            raise BadInput(f"{name} must be 1 or more, not {count}")


def refuse_newer(version: object, newest: int, what: object = "it") -> None:
    """Call it before reading the other fields, which a newer format may have changed."""
    if isinstance(version, int) and version > newest:
        raise BadInput(f"{what} has format version {version}: upgrade runback")
