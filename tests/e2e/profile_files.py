"""Constructed ONNX Runtime profiles."""

import json


def write_profile(file, nodes, runs=3, run_microseconds=5000):
    """A node is a name, a type, a provider and its microseconds in each run."""
    events = []
    for run in range(runs):
        start = run * 10_000
        for index, (name, kind, provider, duration) in enumerate(nodes):
            facts = {"op_name": kind, "provider": provider + "ExecutionProvider"}
            times = {"tid": 1, "ts": start + index * 1000, "dur": duration}
            events.append({"cat": "Node", "name": name + "_kernel_time", "args": facts} | times)
        events.append({"cat": "Session", "name": "model_run", "ts": start, "dur": run_microseconds})
    file.write_text("[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n")
    return file
