#!/usr/bin/env python3
"""Print the variance of the log evidence times the seconds of a sweep, with the structure passes on and off.

    test/bench/structure.py build/bin/shoal                      the models in structure/
    test/bench/structure.py build/bin/shoal "m.ppl --data d.json" others, each with its options
"""
import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

OFF = ["--no-pass", "lazy", "--no-pass", "marginalize"]


def measure(command: list[str], sweeps: int) -> tuple[float, float]:
    """The variance of the log evidence, and the median seconds of a sweep."""
    runs = [json.loads(subprocess.check_output([*command, "--seed", str(seed)])) for seed in range(sweeps)]
    return (statistics.variance(run["log_evidence"] for run in runs),
            statistics.median(run["seconds"]["inference"] for run in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shoal")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--particles", type=int, default=10000)
    parser.add_argument("--sweeps", type=int, default=30)
    arguments = parser.parse_args()
    models = [shlex.split(model) for model in arguments.models]
    models = models or [[str(path)] for path in sorted(Path(__file__).with_name("structure").glob("*.ppl"))]

    print("| Model | Variance, on | Seconds, on | Variance, off | Seconds, off | Gain |")
    print("|---" * 6 + "|")
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            built = f"{folder}/model"
            subprocess.run([arguments.shoal, "build", model[0], "-o", built], check=True)
            command = [built, *model[1:], "--method", "smc", "--json", "--threads", "1",
                       "--particles", str(arguments.particles)]
            on = measure(command, arguments.sweeps)
            off = measure(command + OFF, arguments.sweeps)
        gain = f"{off[0] * off[1] / (on[0] * on[1]):.3g}x" if on[0] > 0 else "exact"
        figures = " | ".join(f"{figure:.3g}" for figure in (*on, *off))
        print(f"| {Path(model[0]).stem} | {figures} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
