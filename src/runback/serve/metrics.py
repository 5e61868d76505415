"""What Prometheus is told."""

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from runback.serve.traffic import Places

MEDIA_TYPE = CONTENT_TYPE_LATEST
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self, workers: int, requests: Places, sessions: Places) -> None:
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter(
            "runback_requests", "Requests answered", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "runback_request_seconds", "Waiting too", ["route"], buckets=_SECONDS, registry=own
        )
        self.verdicts = Counter("runback_verdicts", "Samples graded", ["status"], registry=own)
        for name, meaning, read in [
            ("workers", "Programs that can run at once", lambda: workers),
            ("working", "Requests that have a place", lambda: requests.taken),
            ("waiting", "Clients that wait for one", lambda: requests.waiting + sessions.waiting),
            ("sessions", "Open episodes and remote sandboxes", lambda: sessions.taken),
        ]:
            Gauge(f"runback_{name}", meaning, registry=own).set_function(read)

    def text(self) -> bytes:
        return generate_latest(self._registry)
