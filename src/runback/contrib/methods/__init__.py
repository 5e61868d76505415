"""Methods. `second_look.py` defines `second_look`, which is `--method second-look`."""
