"""scripts/coreml-plan, on a stand-in that has the shape of coremltools.models.compute_plan."""

import subprocess
import sys

import pytest

from .conftest import CHECKOUT

STAND_IN = {
    "coremltools/__init__.py": """
import enum
from . import models
ComputeUnit = enum.Enum("ComputeUnit", "ALL CPU_AND_GPU CPU_ONLY CPU_AND_NE")
""",
    "coremltools/models/__init__.py": """
import os
class MLModel:
    def __init__(self, model, compute_units):
        self.compiled = model + ".mlmodelc"
        os.mkdir(self.compiled)
    def get_compiled_model_path(self):
        return self.compiled
    def __del__(self):
        os.rmdir(self.compiled)
""",
    "coremltools/models/compute_plan.py": """
import os
from types import SimpleNamespace as Record

class MLCPUComputeDevice: pass
class MLGPUComputeDevice: pass
class MLNeuralEngineComputeDevice: pass

def operation(kind, name, device=None, weight=None, inner=()):
    return Record(operator_name=kind, outputs=[Record(name=name)], _device=device, _weight=weight,
                  blocks=[Record(operations=inner)] if inner else [])

def structure(neuralnetwork=None, program=None, pipeline=None):
    return Record(neuralnetwork=neuralnetwork, program=program, pipeline=pipeline)

OPERATIONS = [
    operation("const", "weights"),
    operation("ios18.conv", "features", MLNeuralEngineComputeDevice, 0.625),
    operation("cond", "choice",
              inner=[operation("ios18.relu", "branch", MLGPUComputeDevice, 0.125)]),
    operation("while_loop", "two lines,\\none name", MLCPUComputeDevice, 0.25,
              inner=[operation("ios18.add", "body", MLCPUComputeDevice, 0.25)]),
]
NETWORK = structure(neuralnetwork=Record(
    layers=[Record(name="dense", type="innerProduct", _device=MLGPUComputeDevice)]))
MODELS = {
    "program": structure(
        program=Record(functions={"main": Record(block=Record(operations=OPERATIONS))})),
    "pipeline": structure(pipeline=Record(sub_models=[("first", NETWORK)])),
    "tree": structure(),
}

class MLComputePlan:
    @classmethod
    def load_from_path(cls, path, compute_units):
        name = os.path.basename(path).split(".")[0]
        if not (path.endswith(".mlmodelc") and os.path.isdir(path) and name in MODELS):
            raise ValueError("not a compiled model")
        plan = cls()
        plan.model_structure = MODELS[name]
        plan._cpu_only = compute_units.name == "CPU_ONLY"
        return plan
    def get_compute_device_usage_for_mlprogram_operation(self, operation):
        device = MLCPUComputeDevice if self._cpu_only else operation._device
        return operation._device and Record(preferred_compute_device=device())
    def get_compute_device_usage_for_neuralnetwork_layer(self, layer):
        return Record(preferred_compute_device=layer._device())
    def get_estimated_cost_for_mlprogram_operation(self, operation):
        return operation._weight and Record(weight=operation._weight)
""",
}


@pytest.fixture
def plan_of(tmp_path):
    def run(model, *options, installed=True):
        for name, text in STAND_IN.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / model).mkdir()
        # -S keeps a real coremltools out.
        command = [sys.executable, "-S", CHECKOUT / "scripts/coreml-plan", tmp_path / model]
        environment = {"PYTHONPATH": str(tmp_path)} if installed else {}
        return subprocess.run([*command, *options], env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("model", ["program.mlpackage", "program.mlmodelc"])
def test_prints_the_text_that_the_unit_tests_read(plan_of, model):
    result = plan_of(model)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == (CHECKOUT / "tests/profiles/coreml_plan.txt").read_text()


def test_compute_units_reach_the_plan(plan_of):
    text = plan_of("program.mlpackage", "--compute-units=cpu_only").stdout
    assert text.count("<MLCPUComputeDevice>") == text.count("<") == 3


def test_layers_in_a_pipeline_have_devices_and_no_costs(plan_of):
    assert plan_of("pipeline.mlmodelc").stdout == (
        "Operation: innerProduct, Device Usage: <MLGPUComputeDevice>, "
        "Estimated Cost: 0.000000000, Name: dense\n"
    )


@pytest.mark.parametrize(
    "model, installed, cause",
    [
        ("tree.mlmodelc", True, "neither an ML Program nor a neural network"),
        ("damaged.mlmodelc", True, "not a compiled model"),
        ("program.mlmodelc", False, "pip install"),
    ],
)
def test_failure_is_one_line_with_the_cause(plan_of, model, installed, cause):
    result = plan_of(model, installed=installed)
    assert (result.returncode, result.stdout) == (1, "")
    [message] = result.stderr.splitlines()
    assert cause in message
