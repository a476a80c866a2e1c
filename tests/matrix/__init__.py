"""Known workloads on every simulated machine, and what accelstat says about them."""
