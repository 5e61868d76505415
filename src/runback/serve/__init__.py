"""runback over HTTP and WebSockets. All but `wire.py` and `guard.py` may need the `serve` extra."""
