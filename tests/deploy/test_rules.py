"""promtool evaluates the shipped rules on made-up series, scraped once a minute for two hours."""

import json
import re
import subprocess

import pytest
import yaml

from .fleet import CHECKOUT, RULES, rules

MINUTES = 120
ON_CPU = "AccelWorkloadOnCPU"
POD = {"namespace": "ml", "pod": "llm-0", "container": "server"}


def series(name, values, **labels):
    pairs = ",".join(f'{k}="{v}"' for k, v in {"instance": "a", "job": "any", **labels}.items())
    return [{"series": f"{name}{{{pairs}}}", "values": " ".join(map(str, values))}]


def steps(levels):
    """Returns a value per minute. A single level lasts throughout, and a pair one hour each."""
    first, second = levels if isinstance(levels, tuple) else (levels, levels)
    return [first] * (MINUTES // 2) + [second] * (MINUTES // 2 + 1)


def gauge(name, levels=1, **labels):
    return series(f"accel_{name}", steps(levels), **labels)


def counter(name, rates, start=0, **labels):
    totals = [start]
    for rate in steps(rates):
        totals.append(totals[-1] + 60 * rate)
    return series(f"accel_{name}_total", totals, **labels)


def device(name, kind="gpu", vendor="intel", basis="measured", awake=None, **loads):
    found = gauge("device_info", device=name, kind=kind, vendor=vendor)
    for engine, load in loads.items():
        found += gauge("engine_info", device=name, engine=engine, basis=basis)
        found += counter("engine_busy_seconds", load, device=name, engine=engine)
    return found + ([] if awake is None else counter("awake_seconds", awake, device=name))


def process(name, cpus, holds=None, attached=1, who=(), **loads):
    who = {"process": name, **dict(who)}
    found = [] if cpus is None else counter("process_cpu_seconds", cpus, mode="user", **who)
    if holds:
        found += gauge("process_attached", attached, device=holds, **who)
    for engine, load in loads.items():
        found += counter("process_busy_seconds", load, device=holds, engine=engine, **who)
    return found


def in_doubt(name, on, reason="unattributed", who=()):
    return gauge("process_busy_unknown", device=on, reason=reason, process=name, **dict(who))


def cores(loads, name="engine", **who):
    labels = {"device": "neuron0", "engine": "neuroncore", **who}
    return [
        s for c, x in loads.items() for s in counter(f"{name}_busy_seconds", x, core=c, **labels)
    ]


def memory(used, location="device", basis="measured"):
    labels = {"device": "gpu0", "location": location}
    found = gauge("memory_info", basis=basis, **labels) + gauge("memory_used_bytes", used, **labels)
    return found + (gauge("memory_total_bytes", 100, **labels) if location == "device" else [])


UNIFIED = gauge("memory_unified", device="gpu0")


def dram(available):
    return gauge("host_memory_total_bytes", 100) + gauge("host_memory_available_bytes", available)


FALLS = (0.6, 0)
RISES = (0.2, 3)
NEIGHBOUR = process("other", 0.1, "gpu0", compute=0.5)
BUSY_GPU = device("gpu0", compute=0.5) + NEIGHBOUR
NEURON = device("neuron0", "npu", "aws") + gauge("engine_info", device="neuron0")
EXPORTER = series("accel_build_info", [1] * 30 + ["stale"])
DOWN = series("up", [1] * 30 + [0] * 91)

# Each case has the input series, and the alerts that fire at the end, with their workloads if any.
FALLBACKS = {
    "the workload keeps the device and stops using it": (
        device("gpu0", compute=(1, 0.5))
        + NEIGHBOUR
        + process("x", RISES, "gpu0", compute=(0.5, 0)),
        {(ON_CPU, "x")},
    ),
    "the workload closes the device": (
        device("gpu0", compute=FALLS) + process("x", RISES, "gpu0", (1, 0), POD, compute=FALLS),
        {(ON_CPU, "llm-0")},
    ),
    "the workload goes on decoding video": (
        device("gpu0", compute=FALLS, video=0.4, copy=0.1)
        + process("x", RISES, "gpu0", compute=FALLS, video=0.4, copy=0.1),
        {(ON_CPU, "x")},
    ),
    "another process in the workload's container decodes video": (
        device("gpu0", compute=0, video=0.4)
        + process("ffmpeg", 0.1, "gpu0", who={"container": "frigate"}, video=0.4)
        + process("detector", 2, who={"container": "frigate"}),
        {(ON_CPU, "frigate")},
    ),
    "video time is attributed to no process": (
        device("gpu0", compute=0, video=0.4) + process("x", 2, "gpu0", compute=0),
        {(ON_CPU, "x")},
    ),
    "the workload is watched and starts on the CPU": (BUSY_GPU + process("x", 2), {(ON_CPU, "x")}),
    "the workload is watched and the driver never loaded": (process("x", 2), {(ON_CPU, "x")}),
    "the workload holds a device and starts on the CPU": (
        BUSY_GPU + process("x", 2, "gpu0", who=POD, compute=0),
        {(ON_CPU, "llm-0")},
    ),
    "the workload never used a NeuronCore and its neighbour does": (
        NEURON
        + cores({0: 0.8, 1: 0})
        + cores({0: 0.8}, "process", process="other")
        + process("x", 2, "neuron0"),
        {(ON_CPU, "x")},
    ),
    "the workload's time is unknown until its device goes idle": (
        device("npu0", "npu", npu=FALLS)
        + process("x", RISES, "npu0")
        + series("accel_process_busy_unknown", [1] * 60 + ["stale"], device="npu0", process="x"),
        {(ON_CPU, "x")},
    ),
    "only a neighbour's time is unknown": (
        device("npu0", "npu", npu=0.4)
        + process("other", 2, "npu0")
        + in_doubt("other", "npu0")
        + process("x", 2),
        {(ON_CPU, "x")},
    ),
    "the time of a namesake on another node is unknown": (
        device("npu0", "npu", npu=FALLS)
        + process("x", RISES, "npu0")
        + gauge("process_busy_unknown", device="npu0", process="x", instance="b"),
        {(ON_CPU, "x")},
    ),
}

NO_FALLBACKS = {
    "the workload uses both": device("gpu0", compute=0.3) + process("x", 4, "gpu0", compute=0.3),
    "the workload computes on the render engine": device("gpu0", render=0.3)
    + process("x", 4, "gpu0", render=0.3),
    "the workload uses one of two devices": BUSY_GPU
    + device("gpu1", compute=0.3)
    + process("x", 4, "gpu1", compute=0.3)
    + process("x", None, "gpu0", compute=0),
    "the workload only transcodes": device("gpu0", video=0.4)
    + process("x", 0.3, "gpu0", video=0.4),
    "a sidecar of a pod that uses the device": device("gpu0", compute=0.3)
    + process("x", 0.2, "gpu0", who=POD, compute=0.3)
    + process("tokenizer", 3, who=POD | {"container": "sidecar"}),
    "the workload's time is unknown on one of its devices": device("npu0", "npu", npu=0.4)
    + BUSY_GPU
    + process("x", 2, "npu0")
    + in_doubt("x", "npu0")
    + process("x", None, "gpu0", compute=0),
    "a service may be working for the workload": device("ane0", "npu", ane=0.4)
    + process("service", None, "ane0", ane=0.4)
    + process("x", 2)
    + in_doubt("x", "ane0", "shared"),
    "the time of another process in the pod is unknown": device("gpu0", compute=0)
    + process("x", 0.1, "gpu0", who=POD, compute=0)
    + in_doubt("x", "gpu0", "late", POD)
    + process("tokenizer", 3, who=POD | {"container": "sidecar"}),
    "the workload's time is unknown in one scrape of four": process("x", 2)
    + series("accel_process_busy_unknown", ([1] + ["stale"] * 3) * 31, device="npu0", process="x"),
    "the processes are summed as (other)": BUSY_GPU + process("(other)", 2, "gpu0", compute=0),
    "the workload compiles a model for eight minutes": BUSY_GPU
    + series("accel_process_cpu_seconds_total", ["0x112", "240+240x8"], process="x"),
}

# For each alert: inputs that fire only that alert, and inputs that fire no alert.
OTHERS = {
    "AccelDeviceHeldButIdle": (
        [device("gpu0", compute=0.001) + process("x", 0, "gpu0", who=POD, compute=0.001)],
        [
            device("gpu0", compute=0) + process("x", 0, "gpu0", attached=0),
            device("gpu0", compute=0, video=0.2) + process("x", 0, "gpu0", video=0.2),
            device("gpu0", basis="clients", compute=0)
            + process("x", 0, "gpu0")
            + gauge("device_busy_incomplete", device="gpu0"),
            device("gpu0", compute=0)
            + process("x", 0, "gpu0")
            + in_doubt("x", "gpu0", "uncounted"),
        ],
    ),
    "AccelPodHoldsIdleShare": (
        [BUSY_GPU + process("x", 0, "gpu0", who=POD, compute=0)],
        [
            BUSY_GPU + process("x", 0, "gpu0", compute=0),
            BUSY_GPU + process("x", 0, "gpu0", who=POD, video=0.2),
            device("npu0", "npu", npu=0.4)
            + process("x", 0, "npu0", who=POD)
            + in_doubt("x", "npu0", who=POD),
        ],
    ),
    "AccelThrottled": (
        [gauge("throttled", (0, 1), reason="thermal")],
        [
            gauge("throttled", (1, 0), reason="thermal"),
            gauge("throttled", reason="pl1"),
            gauge("throttled", reason="power_cap"),
        ],
    ),
    "AccelHostThermalPressure": (
        [gauge("host_thermal_pressure", 2)],
        [gauge("host_thermal_pressure", 1)],
    ),
    "AccelMemoryNearlyFull": (
        [memory(96), memory(96, basis="clients")],
        [memory(92), memory(96) + UNIFIED],
    ),
    "AccelSharedMemoryNearlyFull": (
        [BUSY_GPU + memory(50, "system") + dram(3), BUSY_GPU + memory(50) + UNIFIED + dram(3)],
        [BUSY_GPU + memory(50, "system") + dram(10), BUSY_GPU + memory(50) + dram(3), dram(3)],
    ),
    "AccelHardwareErrors": (
        [
            series("accel_hardware_errors_total", ["0x115", "1x5"], error_type=kind)
            for kind in ("mem_ecc_uncorrected", "xid_fatal")
        ],
        [
            counter("hardware_errors", 0, start=7, error_type="mem_ecc_uncorrected"),
            counter("hardware_errors", 1, error_type="mem_ecc_corrected"),
            counter("hardware_errors", 1, error_type="xid_application"),
            counter("hardware_errors", 1, error_type="xid_other"),
        ],
    ),
    "AccelDeviceUnhealthy": (
        [gauge("unhealthy", (0, 1), reason="hbm")],
        [gauge("unhealthy", 0, reason="hbm")],
    ),
    "AccelDeviceMissing": (
        [gauge("device_present", (1, 0), device="gpu0")],
        [
            gauge("device_present", 1, device="gpu0"),
            gauge("device_present", (0, 1), device="gpu0"),
            series("accel_device_present", ["1x117", "0x2"], device="gpu0"),
        ],
    ),
    "AccelExecutionErrors": (
        [
            counter("executions", 0.1, result="timed_out"),
            counter("executions", 0.1, result="failed", device="apu0"),
            counter("execution_errors", 0.1, error_type="model"),
            counter("execution_errors", 0.1, error_type="model")
            + counter("executions", 0.1, result="completed_with_err"),
        ],
        [
            counter("executions", 9, result="completed")
            + counter("executions", 9, result="unknown"),
            counter("execution_errors", (1, 0), error_type="model"),
        ],
    ),
    "AccelProbeDown": (
        [
            gauge("probe_up", (1, 0), probe="intel"),
            # The counters of a probe that is down stop changing, which is not a fallback.
            gauge("probe_up", (1, 0), probe="intel")
            + device("gpu0", compute=FALLS)
            + process("x", 2, "gpu0", compute=FALLS),
        ],
        [series("accel_probe_up", [1] * 118 + [0, 0, 1], probe="intel")],
    ),
    "AccelExporterDown": ([EXPORTER + DOWN], [DOWN, EXPORTER + series("up", steps(1))]),
    "AccelNoBusyFigure": (
        [
            device("npu0", "npu"),
            device("npu0", "npu", awake=0.9)
            + process("x", 2, "npu0")
            + in_doubt("x", "npu0", "no_busy_time"),
        ],
        [device("npu0", "npu", npu=0)],
    ),
}


@pytest.fixture
def expect(tmp_path):
    """Returns a function that compares an expression's last samples with {labels: value}."""

    def check(inputs, expression, samples, minute=MINUTES):
        wanted = [{"labels": labels, "value": value} for labels, value in samples.items()]
        test = {"expr": expression, "eval_time": f"{minute}m", "exp_samples": wanted}
        tests = [{"interval": "1m", "input_series": inputs, "promql_expr_test": [test]}]
        file = tmp_path / "test.yml"
        file.write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
        result = subprocess.run(["promtool", "test", "rules", file], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return check


def firing(labels):
    return f'count by ({labels}) (ALERTS{{alertstate="firing"}})'


@pytest.mark.parametrize("case", FALLBACKS)
def test_a_fallback_is_found(case, expect):
    inputs, alerts = FALLBACKS[case]
    labels = [f'alertname="{name}"' + (f',workload="{w}"' if w else "") for name, w in alerts]
    expect(inputs, firing("alertname, workload"), {f"{{{text}}}": 1 for text in labels})


@pytest.mark.parametrize("case", NO_FALLBACKS)
def test_nothing_fires_without_proof_of_a_fallback(case, expect):
    expect(NO_FALLBACKS[case], firing("alertname"), {})


@pytest.mark.parametrize("alert", OTHERS)
def test_an_alert_fires(alert, expect):
    for inputs in OTHERS[alert][0]:
        expect(inputs, firing("alertname"), {f'{{alertname="{alert}"}}': 1})


@pytest.mark.parametrize("alert", OTHERS)
def test_an_alert_stays_quiet(alert, expect):
    for inputs in OTHERS[alert][1]:
        expect(inputs, firing("alertname"), {})


def test_a_sleeping_device_is_idle_though_it_has_no_busy_figure(expect):
    inputs = device("npu0", "npu", awake=0) + process("x", 0, "npu0")
    alerts = ("AccelDeviceHeldButIdle", "AccelNoBusyFigure")
    expect(inputs, firing("alertname"), {f'{{alertname="{name}"}}': 1 for name in alerts})


# For each recording rule: an input, its result's labels and value, and an input with no result.
RECORDS = {
    "device:accel_busy:rate5m": (
        cores({0: 0.75, 1: 0.25}) + device("neuron0", copy=0.25),
        ('device="neuron0"', 0.5),
        device("npu0", awake=1),
    ),
    "pod:accel_utilization:rate2m": (
        cores({0: 0.5, 1: 0.25}, "process", process="x", **POD)
        + cores({0: 0.25}, "process", process="y", **POD)
        + process("ffmpeg", 0, "gpu0", who=POD, video=0.9),
        ('namespace="ml",pod="llm-0"', (0.5 + 0.25 + 0.25) / 2),
        NEIGHBOUR + process("x", 1, "npu0", who=POD),
    ),
    "workload:accel_cpu:rate5m": (
        process("x", 1, who=POD) + process("y", 2, who=POD | {"container": "sidecar"}),
        ('namespace="ml",pod="llm-0",workload="llm-0"', 3),
        process("(other)", 1),
    ),
    "workload:accel_model_busy:rate5m": (
        process("x", 0, "gpu0", compute=0.5, render=0.25, video=1),
        ('workload="x"', 0.75),
        process("x", 0, "gpu0", video=1),
    ),
    "workload_device:accel_attached:max5m": (
        process("x", 0, "gpu0", who={"container": "c"}),
        ('device="gpu0",workload="c"', 1),
        process("x", 1),
    ),
    "workload_device:accel_busy_unknown:max5m": (
        in_doubt("x", "npu0", who={"container": "c"}),
        ('device="npu0",workload="c"', 1),
        process("x", 1, "npu0"),
    ),
    "engine:accel_unbilled:present": (
        device("npu0", npu=0.5),
        ('device="npu0",engine="npu"', 1),
        BUSY_GPU,
    ),
    "workload:accel_fallback_cpu:rate5m": (process("x", 2), ('workload="x"', 2), NEIGHBOUR),
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_recording_rule_gives_its_value_or_nothing(name, expect):
    inputs, (labels, value), without = RECORDS[name]
    expect(inputs, name, {f'{name}{{instance="a",job="any",{labels}}}': value}, minute=10)
    expect(without, name, {}, minute=10)


def test_every_rule_has_its_cases():
    assert {rule.get("alert") or rule["record"] for rule in rules()} == {ON_CPU, *OTHERS, *RECORDS}


def test_no_rule_names_a_vendor():
    for rule in rules():
        assert not re.search(r"\b(vendor|driver|kind|os)[=!]", rule["expr"]), rule["expr"]


def test_every_alert_has_a_paragraph():
    page = (CHECKOUT / "docs" / "alerts.md").read_text()
    alerts = [rule["alert"] for rule in rules() if "alert" in rule]
    assert re.findall(r"^### (Accel\w+)\n\n\w", page, re.M) == alerts


def test_the_autoscaling_example_sums_a_deployments_pods(expect):
    example = yaml.safe_load(RULES.with_name("autoscaling.yaml").read_text())
    (trigger,) = example["spec"]["triggers"]
    loads = {"embed-5d9c7-x2k8p": 0.75, "embed-5d9c7-b7q4z": 0.5, "embed-big-6f8d4-k2m9w": 1}
    inputs = []
    for pod, load in loads.items():
        inputs += process("x", 0, "gpu0", who=POD | {"pod": pod}, compute=load)
    expect(inputs, trigger["metadata"]["query"], {"{}": 0.75 + 0.5}, minute=10)


def test_rules_and_dashboards_list_the_programs_non_model_engines():
    source = (CHECKOUT / "metrics" / "non_model_engines.inc").read_text()
    engines = "|".join(re.findall(r'"(\w+)"', source))
    for file in (RULES, CHECKOUT / "dashboards" / "workloads.json"):
        assert set(re.findall(r'engine[!=]~\\?"([\w|]+)', file.read_text())) == {engines}
