"""A static binary must not try to load NVML. scripts/test-arm64 runs this test."""

import pytest


@pytest.mark.static
def test_static_binary_lists_the_card_and_names_the_build_to_use(accelstat, simulate, root):
    machine = simulate("l40s-mps")
    snapshot = accelstat.snapshot("--rootfs", root, variables=machine.variables)
    assert [(d["vendor"], d.get("utilization_ratio")) for d in snapshot["devices"]] == [
        ("nvidia", None)
    ]
    assert all("gpu0" in process["busy_unknown"] for process in snapshot["processes"])
    doctor = accelstat.run("doctor", "--rootfs", root, variables=machine.variables).stdout
    assert "this static build" in doctor and "the .deb" in " ".join(doctor.split())
    assert machine.devices[0].nvml.count("inits") == 0
