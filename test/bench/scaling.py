#!/usr/bin/env python3
"""Measure how Shoal's costs grow, on one thread.

The table `compile` has generated programs of two sizes. The table `growth` gives the models in wide/ ten
times the steps, particles or iterations. The table `output` sets all that is not inference or compiling
against the inference of a default run.
"""
import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from timing import MODELS, chosen, figure, heading, least, options, row, summary
from wide import EVERY, steps_of


def repeat(text: str, count: int) -> str:
    return "\n".join(text.replace("#", str(i + 1)).replace("$", str(i)) for i in range(count))


PROGRAMS: dict[str, Callable[[int], str]] = {
    "gaussian chain": lambda n: "model { let x0 = 0.0;" + repeat(
        "let x# ~ Normal(x$, 1); observe 0.# ~ Normal(x#, 1);", n) + f"return x{n}; }}",
    "nonlinear chain": lambda n: "model { let x0 = 0.0;" + repeat(
        "let x# ~ Laplace(sin(x$), 1); observe 0.# ~ Cauchy(x#, 1);", n) + f"return x{n}; }}",
    "draws, then observations": lambda n: "model {" + repeat("let x# ~ Laplace(0, #);", n) + repeat(
        "observe 0.# ~ Cauchy(x#, 1);", n) + "return x1; }",
    "network of bools": lambda n: "model { let b0 = true;" + repeat(
        "let b# ~ Bernoulli(b$ ? 0.7 : 0.2); observe true ~ Bernoulli(b# ? 0.6 : 0.#);", n)
        + f"return b{n}; }}",
    "branches": lambda n: "model { var x = 0.0;" + repeat(
        "if sample(Bernoulli(0.5)) { x += sample(Laplace(0, 1)); observe 0.# ~ Cauchy(x, 1); }", n)
        + "return x; }",
    "loops": lambda n: "data steps: int = 2; model { var x = 0.0;" + repeat(
        "for t in 0..steps { x ~ Laplace(x, 1); observe 0.# * t ~ Cauchy(x, 1); }", n) + "return x; }",
    "functions": lambda n: repeat(
        "fn f#(x: real) -> real { let y ~ Laplace(x, #); observe 0.# ~ Cauchy(y, 1); return y; }", n)
        + "model { var x = 0.0;" + repeat("x = f#(x);", n) + "return x; }",
    "chain of calls": lambda n: "fn f0(x: real) -> real { return x; }" + repeat(
        "fn f#(x: real) -> real { return f$(sample(Laplace(x, #))) + #; }", n)
        + f"model {{ return f{n}(0); }}",
    "wide result": lambda n: "model {" + repeat("let x# ~ Laplace(0, #);", n) + "return {" + repeat(
        "x#,", n) + "}; }",
    "arithmetic": lambda n: "model { var x ~ Laplace(0, 1);" + repeat(
        "x = x > 0.# ? sin(x) * # : x * x - 0.#;", n) + "return x; }",
    "updates of an array": lambda n: "model { var xs = [0.0];" + repeat(
        "if sample(Bernoulli(0.5)) { push(xs, xs[len(xs) - 1] + #); }", n) + "return len(xs); }",
}

SERIES = """data y: [real];
model {{
  var x = 0.0;
  var path: [real] = [];
  for seen in y {{ x ~ Normal(0.9 * x, 0.3); observe seen ~ Normal(0, exp(x / 2)); {0} }}
  return {1};
}}"""
OUTPUTS: dict[str, tuple[str, str, list[str]]] = {
    "one number": ("", "x", []),
    "one number, as CSV": ("", "x", ["--output", "draws.csv"]),
    "a path": ("push(path, x);", "path", []),
    "a path, as CSV": ("push(path, x);", "path", ["--output", "draws.csv"]),
    "a path, as JSON lines": ("push(path, x);", "path", ["--output", "draws.jsonl"]),
    "a ragged list": ("if x > 0 { push(path, x); }", "path", []),
    "a track": ("track level = x;", "x", []),
}


def compile_row(name: str, given: argparse.Namespace) -> None:
    def seconds(size: int) -> float:
        Path("model.ppl").write_text(PROGRAMS[name](size))
        command = [given.shoal, "run", "model.ppl", "--method", "smc", "--particles", "100"]
        return least(lambda: float(summary(command)["seconds"]["compile"]), given)

    small, large = seconds(SMALL), seconds(10 * SMALL)
    row(name, figure(small * 1e3), figure(large * 1e3), f"{large / small:.1f}x")


def run_alone(command: Sequence[str | Path]) -> tuple[dict[str, float], float]:
    """The seconds of each part of a run, and its peak of memory in megabytes."""
    start = time.perf_counter()
    with open("summary.json", "w") as out:
        child = subprocess.Popen([*command, "--threads", "1", "--seed", "1", "--json"], stdout=out)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    whole = time.perf_counter() - start
    assert child.returncode in (0, 4), f"{command} failed"
    seconds = json.loads(Path("summary.json").read_text())["seconds"]
    return seconds | {"rest": whole - seconds["compile"] - seconds["inference"]}, usage.ru_maxrss / 1024


def growth_row(name: str, given: argparse.Namespace) -> None:
    def run(steps: int, *settings: str) -> tuple[float, float]:
        command = [given.shoal, "run", MODELS / f"{name}.ppl", "--set", f"steps={steps}", *settings]
        runs = [run_alone(command) for _ in range(1 if given.quick else 2)]
        return min(seconds["inference"] for seconds, _ in runs), runs[0][1]

    def smc(steps: int, particles: int) -> tuple[float, float]:
        return run(steps, "--method", "smc", "--particles", str(particles))

    def chain(samples: int) -> float:
        return run(steps, "--method", "pg", "--particles", "100", "--chains", "1", "--warmup", "0",
                   "--samples", str(samples))[0]

    steps = min(steps_of(name), 200)
    particles = 2000 if given.quick else min(10_000, 500_000 // steps)
    base, longer, wider = smc(steps, particles), smc(10 * steps, particles), smc(steps, 10 * particles)
    samples = 1000 // steps
    ratios = longer[0] / base[0], wider[0] / base[0], chain(10 * samples) / chain(samples)
    row(name, *(f"{ratio:.1f}x" for ratio in ratios), figure((wider[1] - base[1]) * 2**20 / (9 * particles)),
        figure(max(longer[1] - base[1], 0)))


def output_row(name: str, given: argparse.Namespace) -> None:
    statement, result, settings = OUTPUTS[name]
    Path("model.ppl").write_text(SERIES.format(statement, result))
    Path("data.json").write_text(json.dumps({"y": [round(math.sin(t * t), 4) for t in range(750)]}))
    command = [given.shoal, "run", "model.ppl", "--data", "data.json", *settings]
    seconds = run_alone(command)[0]
    inference, rest = seconds["inference"], seconds["rest"]
    row(name, figure(inference * 1e3), figure(rest * 1e3), f"{rest / inference:.2f}x")


SMALL = 40
TABLES = {
    "compile": (compile_row, list(PROGRAMS),
                ["Program", f"{SMALL} lines, ms", f"{10 * SMALL} lines, ms", "Ratio"]),
    "growth": (growth_row, sorted(EVERY), ["Model", "10x steps", "10x particles", "10x iterations",
                                           "Bytes a particle", "More MB for 10x steps"]),
    "output": (output_row, list(OUTPUTS), ["Result of 750 steps", "Inference, ms", "The rest, ms", "Ratio"]),
}


def main() -> None:
    given = options(__doc__, list(TABLES))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for table, (measure, names, columns) in TABLES.items():
            if given.table in (None, table) and chosen(names, given):
                heading(*columns)
                for name in chosen(names, given):
                    measure(name, given)


if __name__ == "__main__":
    main()
