#!/usr/bin/env python3
"""Time the models in wide/ on one thread: compile time, and nanoseconds per particle and step.

    test/bench/wide.py build/bin/shoal                 every model
    test/bench/wide.py build/bin/shoal lorenz --built  some, through a built executable

SMC runs 1,000 particles, and up to 100,000. The particle MCMC methods run one chain of 100 particles, and
`lmh` counts as one particle.
"""
import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

MODELS = Path(__file__).with_name("wide")
CHAIN_STEPS = 5000  # iterations times steps, in one run of a chain


def settings(steps: int) -> dict[str, tuple[int, list[str]]]:
    """For each column, the number of particle runs and the options."""
    def chain(method: str, particles: int) -> tuple[int, list[str]]:
        sweeps = max(CHAIN_STEPS // steps, 2)
        size = ["--particles", str(particles)] if particles > 1 else []
        effort = ["--chains", "1", "--warmup", "0", "--samples", str(sweeps), *size]
        return particles * sweeps, ["--method", method, *effort]

    sizes = {"smc, small": 1000, "smc, large": min(100_000, max(20_000_000 // steps, 2000))}
    smc = {name: (n, ["--method", "smc", "--particles", str(n)]) for name, n in sizes.items()}
    return smc | {method: chain(method, 100) for method in ("pimh", "pg", "pgas")} | {"lmh": chain("lmh", 1)}


def seconds(command: list[str], limit: float) -> dict[str, float] | None:
    """Nothing if the method finds no living particle, or runs past the limit."""
    command = [*command, "--threads", "1", "--seed", "1", "--json"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return None
    return dict(json.loads(done.stdout)["seconds"]) if done.returncode == 0 else None


def row(model: Path, command: list[str], limit: float) -> str:
    declared = re.search(r"data steps: int = ([\d_]+)", model.read_text())
    assert declared, f"{model} must declare its steps"
    steps = int(declared[1])
    timed = [(runs, seconds(command + options, limit)) for runs, options in settings(steps).values()]
    cells = [f"{took['inference'] * 1e9 / (runs * steps):,.0f}" if took else "-" for runs, took in timed]
    first = timed[0][1]
    return f"| {model.stem} | {first['compile'] * 1e3 if first else 0:.0f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shoal")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--built", action="store_true")
    parser.add_argument("--limit", type=float, default=10, help="seconds for one run")
    arguments = parser.parse_intermixed_args()
    columns = ["Model", "Compile, ms", *settings(1)]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for model in [MODELS / f"{name}.ppl" for name in arguments.models] or sorted(MODELS.glob("*.ppl")):
        with tempfile.TemporaryDirectory() as folder:
            command = [f"{folder}/model"] if arguments.built else [arguments.shoal, "run", str(model)]
            if arguments.built:
                subprocess.run([arguments.shoal, "build", model, "-o", command[0]], check=True)
            print(row(model, command, arguments.limit), flush=True)


if __name__ == "__main__":
    main()
