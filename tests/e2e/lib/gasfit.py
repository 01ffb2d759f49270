"""Holds the slopes of `reprice --format json` against those of evm-gasfit.

usage: gasfit.py PRICES_JSON GASFIT_OUT_DIR

Prints a line for each workload and client that both have fitted. Fails if their 95% intervals do
not overlap, if either lacks a fit that the other has, or if they did not see the same operation.
"""

import csv
import json
import sys
from pathlib import Path

NS_PER_MS = 1e6


def main(prices_path: str, out_dir: str) -> int:
    # The export has one model for each workload with an operation, in the same order.
    workloads = [w for w in json.loads(Path(prices_path).read_text())["workloads"] if "operation" in w]
    ours = {
        (f"models.custom[{index}]", client["label"]): (workload, client["line"])
        for index, workload in enumerate(workloads)
        for client in workload["clients"]
        if "line" in client
    }
    with Path(out_dir, "results.csv").open(newline="") as results:
        theirs = {(row["source_label"], row["client_name"]): row for row in csv.DictReader(results)}
    if not ours or ours.keys() != theirs.keys():
        print(f"only one side has {ours.keys() ^ theirs.keys()}")
        return 1

    disagreements = 0
    for key, (workload, line) in ours.items():
        slope, low, high = (
            float(theirs[key][f"target_coef_{column}"]) * NS_PER_MS
            for column in ("runtime_ms", "conf_int_low", "conf_int_high")
        )
        interval = line["slope_interval"]
        # evm-gasfit allows no slope below zero.
        overlaps = interval["low"] <= high and low <= max(interval["high"], 0)
        agrees = overlaps and theirs[key]["target_opcode"] == workload["operation"]
        disagreements += not agrees
        print(
            f"{'agree' if agrees else 'DIFFER'}: {workload['name']} on {key[1]}:"
            f" {line['slope_ns']:.4g} ns ({interval['low']:.4g} to {interval['high']:.4g}),"
            f" evm-gasfit {slope:.4g} ns ({low:.4g} to {high:.4g}) from {theirs[key]['nobs']} samples"
        )
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
