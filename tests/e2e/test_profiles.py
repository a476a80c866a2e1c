"""How `report` shows a runtime's profile or log, and what it says about other files."""

import csv
import gzip
import html
import io
import json
import re
import subprocess

import pytest

from .test_report import ONNX_PYTHON, TESTS, report_on

NO_CPU = "no node is on the CPU"
VERDICTS = {
    "ort-1.30.0-webgpu-mixed.json": "ran on WebGpuExecutionProvider (98% of the time); "
    "2 of 4 nodes fell back to the CPU (0.1% of the time)",
    "ort-1.30.0-webgpu-verbose.log": "placed on WebGpuExecutionProvider; "
    "2 of 4 nodes fell back to the CPU",
    "ort-1.24.2-provider-missing-verbose.log": "placed all on the CPU (9 nodes); "
    "OpenVINOExecutionProvider is not in this build of ONNX Runtime",
    "llama.cpp-9222-cpu.log": "placed all on the CPU (5 layers)",
    "torch-2.10-trace.json": "ran all on the CPU, with no operator on an accelerator",
    "constructed/litert2-cpu.log": "ran all on the CPU, with no operator on an accelerator",
    "constructed/litert2-gpu.log": f"ran on LITERT_CL (90% of the time); {NO_CPU}",
    "constructed/tflite-gpu-run-time.log": "ran on TfLiteGpuDelegateV2 (17% of the time); "
    f"{NO_CPU}; the rest is overhead (83% of the time)",
    "../operators/tflite-2.4-nnapi-partial.txt": "ran on TfLiteNnapiDelegate (94% of the time); "
    "8 of 231 nodes fell back to the CPU (6% of the time)",
}


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdict_holds_when_gzipped_or_saved(accelstat, captures, tmp_path, name):
    file, packed = captures / "runtimes" / name, tmp_path / "file.gz"
    text = accelstat.output("report", file)
    assert text.splitlines()[0] == "Verdict: " + VERDICTS[name]
    assert max(map(len, text.splitlines()[1:])) <= 80
    data = file.read_bytes()
    packed.write_bytes(gzip.compress(data[:100]) + gzip.compress(data[100:]))
    assert accelstat.output("report", packed) == text
    saved = accelstat.output("report", "--format=html", file)
    assert report_on(accelstat, "-", input=saved) == report_on(accelstat, file)


def test_a_cut_gzip_file_is_named(accelstat, captures, tmp_path):
    data = (captures / "runtimes/torch-2.10-trace.json").read_bytes()
    (tmp_path / "file").write_bytes(gzip.compress(data)[:-200])
    result = accelstat.run("report", tmp_path / "file")
    assert (result.returncode, "gzip data is cut off" in result.stderr) == (1, True)


def test_copies_and_waits_are_apart_from_the_operators(accelstat, captures):
    text = accelstat.output("report", captures / "runtimes/ort-1.30.0-webgpu-mixed.json")
    operators, others = text.split("Copies, waits and overhead:")
    assert "Memcpy" not in operators
    assert re.search(r"^MatMul +WebGpu +2 +89.0 ms +98% ", operators, re.M)
    assert re.search(r"^MemcpyToHost +wait +1 +45.8 ms +- ", others, re.M)


def test_a_reason_stands_beside_its_operator(accelstat, captures):
    text = accelstat.output("report", captures / "runtimes/ort-1.30.0-webgpu-verbose.log")
    assert re.search(r"^Softsign +1 +webgpu has no kernel for it$", text, re.M)


def test_a_long_reason_is_shown_whole_and_stays_text(accelstat):
    kind, cause = "=cmd|'/C calc'!A0", "<img src=x onerror=alert(1)> \x1b[2J" + " and more" * 8
    log = f"""Following operations are not supported by GPU delegate:
CUSTOM {kind}: {cause}
====== Run Order ======
[node type] [first] [avg ms] [%] [cdf%] [mem KB] [times called] [Name]
TfLiteGpuDelegateV2 3 3 75% 75% 0 1 [a]:9
{kind} 1 1 25% 100% 0 1 [b]:2
"""
    whole = "GPU delegate: " + cause.replace("\x1b", "\\x1b")
    text = accelstat.output("report", "-", input=log)
    assert re.search(rf"^{re.escape(kind)} .* see below$", text, re.M)
    assert f"{kind}: {whole}." in " ".join(text.split())
    page = accelstat.output("report", "--format=html", "-", input=log)
    assert "<img" not in page and whole in html.unescape(page)
    rows = csv.DictReader(io.StringIO(accelstat.output("report", "--format=csv", "-", input=log)))
    (reason,) = [row for row in rows if row["row"] == "reason"]
    assert (reason["type"], reason["result"]) == ("'" + kind, whole)


def test_a_pytorch_profile_without_proof_of_the_cpu_says_so(accelstat):
    event = {"cat": "cpu_op", "name": "aten::addmm", "ts": 1, "dur": 5}
    report = report_on(accelstat, "-", input=json.dumps({"traceEvents": [event]}))
    assert report["verdict"].startswith("probably ran all on the CPU")


@pytest.mark.parametrize(
    "name, data, kind",
    [
        ("model.onnx", b"\x08\x08\x12\x07pytorch", "an ONNX model"),
        ("model.tflite", b"\x1c\0\0\0TFL3\0\0", "a TFLite model"),
        ("model.gguf", b"GGUF\3\0\0\0", "a GGUF model"),
        ("model.pt", b"PK\3\4\0\0", "a ZIP archive"),
        ("model.xml", b'<?xml version="1.0"?>\n<net name="a">', "an OpenVINO model"),
        ("config.json", b'{"hidden_size": 768}', "JSON of another kind"),
        ("trace.json", b'{"traceEvents": [{"cat": "v8", "ph": "X"}]}', "a Chrome trace of"),
        ("plot.png.gz", gzip.compress(b"\x89PNG\r\n"), "a PNG image"),
        ("notes.txt", b"hello\n", "text of another kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(accelstat, tmp_path, name, data, kind):
    (tmp_path / name).write_bytes(data)
    result = accelstat.run("report", tmp_path / name)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"the file is {kind}" in result.stderr and "ONNX Runtime" not in result.stderr


@pytest.mark.skipif(not ONNX_PYTHON.exists(), reason="scripts/test needs micromamba to install it")
def test_the_real_onnx_runtime_lacks_a_provider(accelstat, tmp_path):
    provider = "QNNExecutionProvider"
    command = [ONNX_PYTHON, TESTS / "e2e/onnx_model.py", tmp_path / "ort", "0", provider]
    (tmp_path / "log").write_bytes(subprocess.run(command, capture_output=True, check=True).stderr)
    text = accelstat.output("report", tmp_path / "log")
    assert text.startswith(f"Verdict: placed all on the CPU (7 nodes); {provider} is not in")
    assert "What to do:\nInstall a build of ONNX Runtime" in text
