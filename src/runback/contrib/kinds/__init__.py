"""Kinds of task. `grep_pattern.py` defines `GrepPattern`, for rows of the kind `grep-pattern`."""
