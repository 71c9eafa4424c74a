"""Metrics in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from calibrant.domain.metrics import METRICS, Metric, Series

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(series: Iterable[Series]) -> bytes:
    return generate_latest(_Snapshot(series))


class _Snapshot(Collector):
    def __init__(self, series: Iterable[Series]) -> None:
        self._series = sorted(series, key=lambda each: each.labels)

    def collect(self) -> Iterator[Family]:
        for metric in METRICS:
            yield _family(metric, [each for each in self._series if each.metric is metric])


def _family(metric: Metric, members: Sequence[Series]) -> Family:
    if metric.kind == "histogram":
        histogram = HistogramMetricFamily(metric.name, metric.description, labels=metric.labels)
        bounds = [*map(floatToGoString, metric.buckets), "+Inf"]
        for series in members:
            *counts, total = series.values
            buckets = list(zip(bounds, accumulate(counts), strict=True))
            histogram.add_metric(series.labels, buckets, total)
        return histogram
    kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
    family = kind(metric.name, metric.description, labels=metric.labels)
    for series in members:
        family.add_metric(series.labels, series.values[0])
    return family
