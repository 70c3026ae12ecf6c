#!/usr/bin/env python3
"""Time the models in wide/ on one thread, in nanoseconds per particle and step.

The table `plain` compares SMC with plain/models.cpp, and fails if their estimates of the evidence disagree.
The table `methods` has each method that suits a model.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import MODELS, ONE_ALGORITHM, chosen, figure, heading, least, options, row, summary

EVERY = {model.stem for model in MODELS.glob("*.ppl")}
SUITS = {"smc": EVERY, "importance": {"formulas", "listener", "logistic"}, "pimh": EVERY, "pg": EVERY,
         "pgas": EVERY, "ipmcmc": EVERY, "pmmh": {"epidemic"}, "lmh": EVERY, "enumerate": {"hidden_markov"}}
ENUMERATED_STEPS = 5  # of ten states each


def steps_of(name: str) -> int:
    declared = re.search(r"data steps: int = ([\d_]+)", (MODELS / f"{name}.ppl").read_text())
    assert declared, f"{name} must declare its steps"
    return int(declared[1])


def sizes_of(name: str, given: argparse.Namespace) -> tuple[int, int]:
    """Few particles and many."""
    steps = steps_of(name)
    work = 1_000_000 if given.quick else 20_000_000
    return max(min(1000, work // steps // 2), 64), max(min(100_000, work // steps), 128)


def compare(name: str, given: argparse.Namespace) -> None:
    steps = steps_of(name)
    model = MODELS / f"{name}.ppl"
    evidence: dict[str, float] = {}
    compiling: list[float] = []

    def shoal(particles: int) -> float:
        result = summary([given.shoal, "run", model, *ONE_ALGORITHM, "--method", "smc",
                          "--particles", str(particles)])
        evidence["Shoal"] = result["log_evidence"]
        compiling.append(result["seconds"]["compile"])
        return float(result["seconds"]["inference"])

    def plain(particles: int) -> float:
        command = [given.shoal.with_name("plain-models"), name, str(particles), str(steps)]
        seconds, evidence["C++"] = map(float, subprocess.check_output(command).split())
        return seconds

    cells = []
    for particles in sizes_of(name, given):
        ours = least(lambda: shoal(particles), given)
        theirs = least(lambda: plain(particles), given)
        scale = 1e9 / (particles * steps)
        cells += [figure(ours * scale), figure(theirs * scale), f"{ours / theirs:.2f}x"]
    if abs(evidence["Shoal"] - evidence["C++"]) > 1 + 20 * abs(evidence["C++"]) / particles:
        sys.exit(f"{name}: the log evidence differs: {evidence}")
    row(name, figure(min(compiling) * 1e3), *cells)


def effort(name: str, method: str, given: argparse.Namespace) -> tuple[int, list[str]]:
    """How many steps of a particle a run takes, and its options."""
    steps = steps_of(name)
    if method == "enumerate":
        return 10**ENUMERATED_STEPS * ENUMERATED_STEPS, ["--set", f"steps={ENUMERATED_STEPS}"]
    if method in ("smc", "importance"):
        particles = min(10_000, sizes_of(name, given)[1])
        return particles * steps, ["--particles", str(particles)]
    sweeps = max((1000 if given.quick else 3000) * (50 if method == "lmh" else 1) // steps, 2)
    chain = ["--chains", "1", "--warmup", "0", "--samples", str(sweeps)]
    if method == "lmh":
        return sweeps * steps, chain
    return 100 * (4 if method == "ipmcmc" else 1) * sweeps * steps, [*chain, "--particles", "100"]


def time_methods(name: str, given: argparse.Namespace, built: Path) -> None:
    def cell(command: list[str | Path], method: str) -> str:
        if name not in SUITS[method]:
            return ""
        work, settings = effort(name, method, given)
        return figure(summary([*command, "--method", method, *settings])["seconds"]["inference"] * 1e9 / work)

    model = MODELS / f"{name}.ppl"
    if not given.quick:
        subprocess.run([given.shoal, "build", model, "-o", built], check=True)
    row(name, "" if given.quick else cell([built], "smc"),
        *(cell([given.shoal, "run", model], method) for method in SUITS))


def main() -> None:
    given = options(__doc__, ["plain", "methods"])
    names = chosen(sorted(EVERY), given)
    if given.table != "methods":
        heading("Model", "Compile, ms", "Small", "C++", "Ratio", "Large", "C++", "Ratio")
        for name in names:
            compare(name, given)
    if given.table != "plain":
        heading("Model", "smc, built", *SUITS)
        with tempfile.TemporaryDirectory() as folder:
            for name in names:
                time_methods(name, given, Path(folder, name))


if __name__ == "__main__":
    main()
