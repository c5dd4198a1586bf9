"""Certify LLM judges against human labels before they may score a conversational agent.

What is named here is the public Python API. Everything else in the package may change.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voirdire.calibrate.certify import certify
    from voirdire.calibrate.switching import switch_model
    from voirdire.conversations.logs import read
    from voirdire.conversations.model import Conversation, Message, ToolCall
    from voirdire.discovery.discover import discover
    from voirdire.errors import InputError, StoppedError, VoirdireError
    from voirdire.evaluate.runner import run
    from voirdire.evaluate.store import load_run
    from voirdire.exports.exporting import export
    from voirdire.goldsets.importing import import_gold
    from voirdire.goldsets.loading import load_gold
    from voirdire.improve.aligning.align import align
    from voirdire.improve.comparison import compare_judges
    from voirdire.improve.explaining import explain
    from voirdire.improve.planning import plan
    from voirdire.improve.search import search
    from voirdire.improve.training import train
    from voirdire.labelling.sampling import sample_gold
    from voirdire.monitoring.auditing import audit
    from voirdire.monitoring.status import status
    from voirdire.online.serving import serve
    from voirdire.reports.comparing import compare_releases
    from voirdire.reports.report import report
    from voirdire.simulation.simulate import simulate
    from voirdire.verdicts import Verdict
    from voirdire.workspace.layout import init

__all__ = [
    "Conversation",
    "InputError",
    "Message",
    "StoppedError",
    "ToolCall",
    "Verdict",
    "VoirdireError",
    "align",
    "audit",
    "certify",
    "compare_judges",
    "compare_releases",
    "discover",
    "explain",
    "export",
    "import_gold",
    "init",
    "load_gold",
    "load_run",
    "plan",
    "read",
    "report",
    "run",
    "sample_gold",
    "search",
    "serve",
    "simulate",
    "status",
    "switch_model",
    "train",
]

# Imported on first use, so that `voirdire --help` stays instant.
_HOMES = {
    "calibrate.certify": ["certify"],
    "calibrate.switching": ["switch_model"],
    "conversations.logs": ["read"],
    "conversations.model": ["Conversation", "Message", "ToolCall"],
    "discovery.discover": ["discover"],
    "errors": ["InputError", "StoppedError", "VoirdireError"],
    "reports.comparing": ["compare_releases"],
    "evaluate.runner": ["run"],
    "evaluate.store": ["load_run"],
    "exports.exporting": ["export"],
    "goldsets.importing": ["import_gold"],
    "goldsets.loading": ["load_gold"],
    "improve.aligning.align": ["align"],
    "improve.comparison": ["compare_judges"],
    "improve.explaining": ["explain"],
    "improve.planning": ["plan"],
    "improve.search": ["search"],
    "improve.training": ["train"],
    "labelling.sampling": ["sample_gold"],
    "monitoring.auditing": ["audit"],
    "monitoring.status": ["status"],
    "online.serving": ["serve"],
    "reports.report": ["report"],
    "simulation.simulate": ["simulate"],
    "verdicts": ["Verdict"],
    "workspace.layout": ["init"],
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module 'voirdire' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
