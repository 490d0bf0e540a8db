"""What state is this bearing in? Names load on first use, so that importing is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from .app.fleet import fleet as fleet
    from .app.report import write_report as write_report
    from .base.errors import InputError as InputError
    from .clustering.estimators import CMOClustering as CMOClustering
    from .clustering.estimators import VNSClustering as VNSClustering
    from .data.bearing import Bearing as Bearing
    from .io.bearing_table import read_bearings as read_bearings
    from .io.cwru import cwru_catalogue as cwru_catalogue
    from .io.cwru import read_cwru as read_cwru
    from .io.sources import read_run as read_run
    from .io.sources import read_runs as read_runs
    from .io.public_sets import read_paderborn as read_paderborn
    from .io.sources import read_recording as read_recording
    from .data.recording import Recording as Recording
    from .data.run import Run as Run
    from .data.shipped import example_run as example_run
    from .data.simulated_runs import simulate_run as simulate_run
    from .data.simulator import simulate_recording as simulate_recording
    from .faults.classifier import FaultClassifier as FaultClassifier
    from .faults.decision import Decision as Decision
    from .faults.diagnosis import diagnose as diagnose
    from .faults.finding import Finding as Finding
    from .faults.knowledge_base import KnowledgeBase as KnowledgeBase
    from .faults.one_spectrum import example_finding as example_finding
    from .faults.order_features import order_features as order_features
    from .health.monitor import Monitor as Monitor
    from .health.monitor_run import monitor_run as monitor_run
    from .health.monitor_run import monitor_runs as monitor_runs
    from .health.result import HealthStates as HealthStates
    from .health.states import health_states as health_states
    from .selection.criterion import Criterion as Criterion
    from .selection.selector import WrapperSelector as WrapperSelector
    from .signal.aggregation import paper_points as paper_points
    from .signal.atvmf import atvmf as atvmf
    from .signal.envelope import envelope_spectrum as envelope_spectrum
    from .signal.feature_extractor import FeatureExtractor as FeatureExtractor
    from .signal.features import extract_features as extract_features
    from .signal.indicators import indicators as indicators

_HOMES = {
    "Bearing": "data.bearing",
    "CMOClustering": "clustering.estimators",
    "Criterion": "selection.criterion",
    "Decision": "faults.decision",
    "FaultClassifier": "faults.classifier",
    "FeatureExtractor": "signal.feature_extractor",
    "Finding": "faults.finding",
    "HealthStates": "health.result",
    "InputError": "base.errors",
    "KnowledgeBase": "faults.knowledge_base",
    "Monitor": "health.monitor",
    "Recording": "data.recording",
    "Run": "data.run",
    "VNSClustering": "clustering.estimators",
    "WrapperSelector": "selection.selector",
    "atvmf": "signal.atvmf",
    "cwru_catalogue": "io.cwru",
    "diagnose": "faults.diagnosis",
    "envelope_spectrum": "signal.envelope",
    "example_finding": "faults.one_spectrum",
    "example_run": "data.shipped",
    "extract_features": "signal.features",
    "fleet": "app.fleet",
    "health_states": "health.states",
    "indicators": "signal.indicators",
    "monitor_run": "health.monitor_run",
    "monitor_runs": "health.monitor_run",
    "order_features": "faults.order_features",
    "paper_points": "signal.aggregation",
    "read_bearings": "io.bearing_table",
    "read_cwru": "io.cwru",
    "read_paderborn": "io.public_sets",
    "read_recording": "io.sources",
    "read_run": "io.sources",
    "read_runs": "io.sources",
    "simulate_recording": "data.simulator",
    "simulate_run": "data.simulated_runs",
    "write_report": "app.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "widgets":
        return import_module(".app.widgets", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "widgets", "__version__"]
