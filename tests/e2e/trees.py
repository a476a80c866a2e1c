"""Builds a root from the captures that have a line `path:value` for each line of each file."""

from collections import defaultdict


def write_listing(tree, folder, listing):
    """Writes the files of `listing` under `folder`."""
    files = defaultdict(list)
    for line in listing.read_text().splitlines():
        path, _, value = line.partition(":")
        files[path].append(value)
    tree.write_all(folder, {path: "\n".join(lines) for path, lines in files.items()})


def loads(device):
    """Returns a device's busy percentages by engine, or by core if it has cores.

    A load that is not known yet, as in a server's first snapshot, is None.
    """
    ratios = {e.get("core", e["engine"]): e.get("busy_ratio") for e in device["engines"]}
    return {name: ratio and round(100 * ratio, 3) for name, ratio in ratios.items()}


def sources(snapshot, probe):
    """Returns a probe's sources by device and name."""
    listed = next(one for one in snapshot["probes"] if one["probe"] == probe)["sources"]
    return {(source.get("device"), source["source"]): source for source in listed}
