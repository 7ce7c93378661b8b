"""Figures over all workers: counted in Redis, and shown in Prometheus's format."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from casewright.results import Usage
from casewright.service.store import METRICS, Store

_BUCKETS = ("0.25", "1", "2.5", "5", "10", "30", "60", "180", "+Inf")
_COUNTERS = {
    "jobs": ("casewright_jobs", "Jobs that have ended.", ["kind", "outcome"]),
    "tokens": ("casewright_model_tokens", "Tokens of model calls.", ["direction"]),
    "errors": (
        "casewright_errors",
        "Failed model calls, lost workers and jobs that stopped early.",
        ["type"],
    ),
}


def count_error(store: Store, kind: str) -> None:
    store.redis.hincrby(METRICS, f"errors {kind}")


def count_model_call(store: Store, usage: Usage, seconds: float) -> None:
    pipe = store.redis.pipeline()
    pipe.hincrby(METRICS, "tokens input", usage.input_tokens).hincrby(
        METRICS, "tokens output", usage.output_tokens
    )
    for bound in _BUCKETS:
        pipe.hincrby(METRICS, f"bucket {bound}", int(seconds <= float(bound)))
    pipe.hincrbyfloat(METRICS, "seconds", seconds).execute()


class _Shared(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        counts = {name.decode(): float(value) for name, value in self._store.redis.hgetall(METRICS).items()}
        for group, (name, meaning, labels) in _COUNTERS.items():
            family = CounterMetricFamily(name, meaning, labels=labels)
            for field, value in sorted(counts.items()):
                if field.startswith(f"{group} "):
                    family.add_metric(field.split()[1:], value)
            yield family
        buckets = [(bound, counts.get(f"bucket {bound}", 0)) for bound in _BUCKETS]
        yield HistogramMetricFamily(
            "casewright_model_seconds", "Time of model calls.", buckets, counts.get("seconds", 0)
        )
        yield GaugeMetricFamily(
            "casewright_queue_depth", "Jobs and parts that wait for a worker.", self._store.queue_depth()
        )
        yield GaugeMetricFamily("casewright_workers", "Workers that are alive.", self._store.workers())


def exposition(store: Store) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Shared(store))
    return generate_latest(registry)
