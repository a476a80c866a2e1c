"""Runs a small model in the real ONNX Runtime, on the CPU, and prints the path of its profile.

    .deps/conda/onnxruntime/bin/python tests/e2e/onnx_model.py PREFIX [SECONDS [PROVIDER]]

need_onnxruntime in scripts/common.sh installs that Python. The model is encoded here, with the
field numbers of onnx.proto, which spares the tests the onnx package.
"""

import sys
import time

import numpy
import onnxruntime

FLOAT = 1
IMAGE = (1, 3, 128, 128)


def varint(number):
    rest = number >> 7
    return bytes([number & 127 | 128]) + varint(rest) if rest else bytes([number])


def message(*fields):
    """Each field is a number and an integer, a string or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def node(kind, name, *inputs):
    return message(*((1, source) for source in inputs), (2, name), (3, name), (4, kind))


def weights(name, *shape):
    data = numpy.full(shape, 0.01, "<f4").tobytes()
    return message(*((1, size) for size in shape), (2, FLOAT), (8, name), (9, data))


def tensor(name, *shape):
    sizes = message(*((1, message((1, size))) for size in shape))
    return message((1, name), (2, message((1, message((1, FLOAT), (2, sizes))))))


def model():
    graph = message(
        (1, node("Conv", "conv1", "image", "kernel1")),
        (1, node("Relu", "relu", "conv1")),
        (1, node("Conv", "conv2", "relu", "kernel2")),
        (1, node("GlobalAveragePool", "pool", "conv2")),
        (1, node("Flatten", "flatten", "pool")),
        (1, node("MatMul", "head", "flatten", "matrix")),
        (1, node("Softmax", "classes", "head")),
        (2, "classifier"),
        (5, weights("kernel1", 32, 3, 3, 3)),
        (5, weights("kernel2", 32, 32, 3, 3)),
        (5, weights("matrix", 32, 10)),
        (11, tensor("image", *IMAGE)),
        (12, tensor("classes", 1, 10)),
    )
    return message((1, 8), (7, graph), (8, message((2, 13))))  # IR version 8, operator set 13.


def main(prefix, seconds="2", provider=None):
    options = onnxruntime.SessionOptions()
    options.enable_profiling = True
    options.profile_file_prefix = prefix
    options.intra_op_num_threads = 1
    # The optimiser would fuse and rename nodes, and differently for each kind of CPU.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if provider:
        options.log_severity_level = 0
    providers = [provider or "CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(model(), options, providers=providers)
    image = numpy.ones(IMAGE, numpy.float32)
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        session.run(None, {"image": image})
    print(session.end_profiling())


if __name__ == "__main__":
    main(*sys.argv[1:])
