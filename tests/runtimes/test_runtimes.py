"""accelstat's totals match each real runtime's own within 1 %."""

import collections
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
CONDA = CHECKOUT / ".deps/conda"
WITHIN = 0.01


def run(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, cwd=CHECKOUT, timeout=300, **options
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result


def run_module(name, *arguments, environment="runtimes"):
    python = CONDA / environment / "bin/python"
    return run(python, "-B", "-m", f"tests.runtimes.{name}", *arguments).stdout


def report_on(file):
    return json.loads(run(os.environ["BINARY"], "report", "--format=json", file).stdout)


def sums(entries, field, place=None):
    result = collections.Counter()
    for entry in entries:
        if place in (None, entry["place"]):
            result[entry["type"]] += entry[field]
    return result


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    run_module("onnx_files", folder, environment="onnxruntime")
    return folder


@pytest.fixture(scope="module")
def pytorch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytorch")
    run_module("torch_model", folder)
    return folder


def test_onnx_runtime_falls_back_from_webgpu(models, tmp_path):
    """The GPU is Chromium's software Vulkan."""
    variables = {
        "NODE_PATH": str(CHECKOUT / ".deps/onnxruntime-node/node_modules"),
        "VK_ICD_FILENAMES": "/usr/lib/chromium/vk_swiftshader_icd.json",
        "LD_LIBRARY_PATH": "/usr/lib/chromium",
    }
    command = ["node", "tests/runtimes/webgpu_model.cjs", models / "mixed.onnx", tmp_path / "ort"]
    (tmp_path / "log").write_bytes(run(*command, env=os.environ | variables).stderr)
    (file,) = tmp_path.glob("ort*.json")
    on_gpu, on_cpu = collections.Counter(), collections.Counter()
    for event in json.loads(file.read_text()):
        if event["cat"] == "Api":
            on_gpu[event["name"].split("&")[1]] += event["dur"] / 1e6
        elif event["args"].get("provider") == "CPUExecutionProvider":
            on_cpu[event["args"]["op_name"]] += event["dur"] / 1e6
    assert (set(on_gpu), set(on_cpu)) == ({"MatMul"}, {"Softsign", "Hardmax"})

    timed, logged = report_on(file), report_on(tmp_path / "log")
    types = timed["profile"]["types"]
    assert sums(types, "total", "accelerator") == pytest.approx(on_gpu, rel=WITHIN)
    assert sums(types, "total", "cpu") == pytest.approx(on_cpu, rel=WITHIN)
    assert timed["profile"]["runs"] == 4
    for report in (timed, logged):
        assert "2 of 4 nodes fell back to the CPU" in report["verdict"]
    reasons = {reason["type"]: reason["text"] for reason in logged["profile"]["reasons"]}
    assert reasons == dict.fromkeys(on_cpu, "webgpu has no kernel for it")


@pytest.mark.parametrize("name", ["trace.json", "table.txt", "by-shape.txt", "top-5.txt"])
def test_pytorch(pytorch, name):
    own = json.loads((pytorch / "own.json").read_text())
    profile = report_on(pytorch / name)["profile"]
    ours = sums(profile["types"], "total")
    assert profile["skipped"] == 0
    assert sum(ours.values()) == pytest.approx(sum(own.values()), rel=WITHIN)
    for operator in sorted(own, key=own.get)[-5:]:
        assert ours[operator] == pytest.approx(own[operator], rel=WITHIN), operator


def test_pytorch_compresses_its_trace(pytorch):
    report = report_on(pytorch / "trace.json.gz")
    assert report["verdict"].startswith("ran all on the CPU")
    assert report["profile"]["runs"] == 4


def test_openvino(models, tmp_path):
    file = tmp_path / "layers.json"
    file.write_bytes(run_module("openvino_model", models / "classifier.onnx"))
    own = collections.Counter()
    for layer in json.loads(file.read_text()):
        if layer["status"] == "EXECUTED":
            own[layer["node_type"]] += layer["real_time"] / 1e3
    assert own["Convolution"] > 0
    profile = report_on(file)["profile"]
    assert sums(profile["types"], "per_run", "cpu") == pytest.approx(own, rel=WITHIN)


def test_llama_cpp(tmp_path):
    blocks, model, log = 3, tmp_path / "tiny.gguf", tmp_path / "log"
    size = int(run_module("llama_model", model, blocks))
    flags = ["-m", model, "-p", "hello", "-n", 50, "--ignore-eos", "-t", 1, "-ngl", 99, "-v"]
    result = run(CONDA / "llama.cpp/bin/llama-completion", *flags, stdin=subprocess.DEVNULL)
    log.write_bytes(result.stderr)
    report = report_on(log)
    profile = report["profile"]
    # The output is a layer of its own.
    assert report["verdict"].startswith(f"placed all on the CPU ({blocks + 1} layers)")
    weights = sum(one["bytes"] for one in profile["buffers"] if one["purpose"] == "model")
    assert weights == pytest.approx(size, rel=WITHIN)
    own = re.search(rb"(\d+) runs .* ([\d.]+) tokens per second", result.stderr)
    assert profile["runs"] == int(own[1]) > 40
    assert 1 / profile["run_seconds"] == pytest.approx(float(own[2]), rel=WITHIN)
