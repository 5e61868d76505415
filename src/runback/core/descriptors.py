"""The limit on open files, which is often 1,024."""

from contextlib import suppress


def allow_sockets(sockets: int) -> None:
    """Raise the soft limit before so many come near it."""
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit.
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # Only as needed, since child processes inherit it. The rest of the work needs files too.
        needed = 2 * sockets + 256
        if soft != resource.RLIM_INFINITY and soft < needed and soft != hard:
            wanted = 2 * needed if hard == resource.RLIM_INFINITY else min(2 * needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
