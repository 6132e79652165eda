"""Scores the graphs on standard input with auditable, and times its scorer alone."""

import json
import sys
import time

import networkx  # noqa: F401  (loaded before the clock starts)
from auditable.graph.risk import structural_risk
from auditable.graph.session import DependencyEdge, Grade, SessionGraph, Step


def score(steps: list[dict]) -> dict:
    graph = SessionGraph(
        [
            Step(s["idx"], s["agent"], s["kind"], [DependencyEdge(d["src"], Grade(d["grade"])) for d in s["deps"]])
            for s in steps
        ]
    )
    began = time.perf_counter()
    risk = structural_risk(graph)
    return {
        "ms": 1000 * (time.perf_counter() - began),
        "state": risk.state,
        "rho": risk.coverage.rho,
        "runScore": risk.per_session,
        "scores": [risk.per_decision.get(s["idx"]) for s in steps],
    }


json.dump([score(steps) for steps in json.load(sys.stdin)], sys.stdout)
