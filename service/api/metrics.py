"""Prometheus metrics. With several workers, every scrape gives the sum over all of them."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from service.core.answers import Answers
from service.models.active import ActiveModels
from service.models.model import Model
from service.settings import METRICS_FOLDER

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, models: ActiveModels) -> None:
        self._registry = CollectorRegistry()
        own: CollectorRegistry | None = self._registry
        if METRICS_FOLDER in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            own = None
        self._registry.register(_ModelState(models))
        requests = Counter("groutwall_requests", "Requests", ["route", "status"], registry=own)
        seconds = Histogram(
            "groutwall_request_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=own
        )
        answers = Counter("groutwall_answers", "Rows answered", ["model", "domain"], registry=own)
        # Finding a series by its labels costs more than counting in it.
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._answers = cache(answers.labels)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def count_answers(self, model: Model, answers: Answers) -> None:
        domains = answers.columns["domain"].tolist()
        for domain in set(domains) - {None}:
            self._answers(model.id, domain).inc(domains.count(domain))

    def text(self) -> bytes:
        return generate_latest(self._registry)


class _ModelState(Collector):
    """Read at the scrape from the worker that answers it; all follow the same store."""

    def __init__(self, models: ActiveModels) -> None:
        self._models = models

    def collect(self) -> Iterator[Metric]:
        active = GaugeMetricFamily(
            "groutwall_active_model", "The model being served", labels=["task", "model", "basis"]
        )
        fault = GaugeMetricFamily(
            "groutwall_model_fault", "1 while the store's choice cannot be served", labels=["task"]
        )
        for task, model in self._models.current.items():
            active.add_metric([task, model.id, model.card.basis], 1)
            fault.add_metric([task], task in self._models.faults)
        yield from (active, fault)
