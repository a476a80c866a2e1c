"""Profiles a small model in the real PyTorch, on the CPU.

    python -m tests.runtimes.torch_model FOLDER

It writes trace.json, trace.json.gz, three tables, and PyTorch's own sums in own.json.
"""

import json
import sys
from pathlib import Path

import torch
from torch import nn, profiler

RUNS = 4


def profile(model, image):
    options = {"record_shapes": True, "profile_memory": True, "with_flops": True}
    with profiler.profile(activities=[profiler.ProfilerActivity.CPU], **options) as result:
        for _ in range(RUNS):
            with profiler.record_function("inference"), torch.no_grad():
                model(image)
    return result


def main(folder):
    torch.set_num_threads(1)
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3),
        nn.ReLU(),
        nn.Conv2d(32, 32, 3, stride=4),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(256, 4, 256, batch_first=True),
        nn.Softmax(-1),
    ).eval()
    image = torch.ones(2, 3, 66, 66)
    profile(model, image).export_chrome_trace(str(folder / "trace.json.gz"))
    result = profile(model, image)
    result.export_chrome_trace(str(folder / "trace.json"))
    sums, by_shape = result.key_averages(), result.key_averages(group_by_input_shape=True)
    order = {"sort_by": "self_cpu_time_total"}
    (folder / "table.txt").write_text(sums.table(row_limit=-1, **order))
    (folder / "top-5.txt").write_text(sums.table(row_limit=5, **order))
    (folder / "by-shape.txt").write_text(by_shape.table(row_limit=-1, **order))
    own = {row.key: row.self_cpu_time_total / 1e6 for row in sums}
    (folder / "own.json").write_text(json.dumps(own))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
