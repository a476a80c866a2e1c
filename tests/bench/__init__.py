"""The benchmarks. scripts/bench runs them, and docs/performance.md gives the method."""
