"""Tests with real ML runtimes that take too long to install for CI. Run scripts/test-runtimes."""
