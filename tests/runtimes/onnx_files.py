"""Writes classifier.onnx, and mixed.onnx, two of whose four nodes have no WebGPU kernel.

    python -m tests.runtimes.onnx_files FOLDER
"""

import sys
from pathlib import Path

from ..e2e.onnx_model import message, model, node, tensor, weights


def mixed():
    graph = message(
        (1, node("MatMul", "first", "x", "matrix")),
        (1, node("Softsign", "softsign", "first")),
        (1, node("Hardmax", "hardmax", "softsign")),
        (1, node("MatMul", "second", "hardmax", "matrix")),
        (2, "mixed"),
        (5, weights("matrix", 128, 128)),
        (11, tensor("x", 64, 128)),
        (12, tensor("second", 64, 128)),
    )
    return message((1, 8), (7, graph), (8, message((2, 13))))


if __name__ == "__main__":
    Path(sys.argv[1], "classifier.onnx").write_bytes(model())
    Path(sys.argv[1], "mixed.onnx").write_bytes(mixed())
