"""Runs a model in the real OpenVINO, on the CPU, and prints its ProfilingInfo as JSON, in ms.

    python -m tests.runtimes.openvino_model MODEL

conda-forge has neither the Python package nor benchmark_app here, so this calls the C API.
"""

import json
import sys
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

STATUSES = ["NOT_RUN", "OPTIMIZED_OUT", "EXECUTED"]
TEXTS = ["node_name", "exec_type", "node_type"]


class Info(Structure):
    """ov_profiling_info_t of ov_infer_request.h. The times are in microseconds."""

    _fields_ = [("status", c_int), ("real_time", c_int64), ("cpu_time", c_int64)]
    _fields_ += [(name, c_char_p) for name in TEXTS]


class InfoList(Structure):
    _fields_ = [("infos", POINTER(Info)), ("size", c_size_t)]


def main(model):
    library = CDLL(str(min(Path(sys.prefix, "lib").glob("libopenvino_c.so*"))))

    def call(function, *arguments):
        status = library[function](*arguments)
        assert status == 0, f"{function} returned {status}"

    core, compiled, request, infos = c_void_p(), c_void_p(), c_void_p(), InfoList()
    call("ov_core_create", byref(core))
    source = [core, model.encode(), b"CPU", c_size_t(2), byref(compiled)]
    call("ov_core_compile_model_from_file", *source, b"PERF_COUNT", b"YES")
    call("ov_compiled_model_create_infer_request", compiled, byref(request))
    for _ in range(3):
        call("ov_infer_request_infer", request)
    call("ov_infer_request_get_profiling_info", request, byref(infos))
    layers = [
        {name: getattr(info, name).decode() for name in TEXTS}
        | {"status": STATUSES[info.status], "real_time": info.real_time / 1e3}
        for info in infos.infos[: infos.size]
    ]
    print(json.dumps(layers))


if __name__ == "__main__":
    main(sys.argv[1])
