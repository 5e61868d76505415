"""Channels of feedback. `no_print.py` defines `NoPrint`, which is `--feedback no-print`."""
