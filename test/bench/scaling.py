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
from collections.abc import Sequence
from pathlib import Path

from timing import MODELS, chosen, figure, heading, least, options, row, summary
from wide import EVERY, steps_of

SMALL = 30  # lines
DRAW = "let x# ~ Laplace(0, #);"
# Each is its text before, the line that it repeats with # counting from 1 and $ from 0, and so on in turn.
PROGRAMS = {
    "gaussian chain": [
        "model { let x0 = 0.0;", "let x# ~ Normal(x$, 1); observe 0.# ~ Normal(x#, 1);", "return x1; }"],
    "nonlinear chain": [
        "model { let x0 = 0.0;", "let x# ~ Laplace(sin(x$), 1); observe 0.# ~ Cauchy(x#, 1);", "}"],
    "draws, then observations": ["model {", DRAW, "", "observe 0.# ~ Cauchy(x#, 1);", "return x1; }"],
    "network of bools": [
        "model { let b0 = true;",
        "let b# ~ Bernoulli(b$ ? 0.7 : 0.2); observe true ~ Bernoulli(b# ? 0.6 : 0.#);", "return b1; }"],
    "branches": [
        "model { var x = 0.0;",
        "if sample(Bernoulli(0.5)) { x ~ Laplace(x, 1); observe 0.# ~ Cauchy(x, 1); }", "return x; }"],
    "loops": [
        "data steps: int = 2; model { var x = 0.0;",
        "for t in 0..steps { x ~ Laplace(x, 1); observe 0.# * t ~ Cauchy(x, 1); }", "return x; }"],
    "functions": [
        "", "fn f#(x: real) -> real { let y ~ Laplace(x, #); observe 0.# ~ Cauchy(y, 1); return y; }",
        "model { var x = 0.0;", "x = f#(x);", "return x; }"],
    "wide result": ["model {", DRAW, "return {", "x#,", "}; }"],
    "arithmetic": ["model { var x ~ Laplace(0, 1);", "x = x > 0.# ? sin(x) * # : x - 0.#;", "return x; }"],
    "updates of an array": [
        "model { var xs = [0.0];", "if sample(Bernoulli(0.5)) { push(xs, xs[len(xs) - 1] + #); }",
        "return len(xs); }"],
}

SERIES = """data y: [real];
model {{
  var x = 0.0;
  var path: [real] = [];
  for seen in y {{ x ~ Normal(0.9 * x, 0.3); observe seen ~ Normal(0, exp(x / 2)); {0} }}
  return {1};
}}"""
LEVEL = """data y: [real];
model { var x ~ Normal(0, 1); for seen in y { x ~ Normal(x, 1); observe seen ~ Normal(x, 5); } return x; }"""
REGRESSION = """data rows: [{ t: int, y: real }];
model { let b ~ Normal(0, 1); for row in rows { observe row.y ~ Normal(b * row.t, 1); } return b; }"""
NUMBER, PATH = SERIES.format("", "x"), SERIES.format("push(path, x);", "path")
# The model, the length and the format of its data, and the format of its draws.
OUTPUTS = {
    "a million observations in JSON, filtered exactly": (LEVEL, 1_000_000, "json", None),
    "a million observations in CSV, filtered exactly": (LEVEL, 1_000_000, "csv", None),
    "a million records in CSV, regressed exactly": (REGRESSION, 1_000_000, "csv", None),
    "one number after 750 steps, written as CSV": (NUMBER, 750, "json", "csv"),
    "a path of 750 steps": (PATH, 750, "json", None),
    "a path, written as CSV": (PATH, 750, "json", "csv"),
    "a path, written as JSON lines": (PATH, 750, "json", "jsonl"),
    "a ragged list": (SERIES.format("if x > 0 { push(path, x); }", "path"), 750, "json", None),
    "a track at every step": (SERIES.format("track level = x;", "x"), 750, "json", None),
}


def compile_row(name: str, given: argparse.Namespace) -> None:
    def seconds(size: int) -> float:
        lines = (part.replace("#", str(i + 1)).replace("$", str(i))
                 for turn, part in enumerate(PROGRAMS[name]) for i in range(size if turn % 2 else 1))
        Path("model.ppl").write_text("\n".join(lines))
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
    row(name, *(f"{ratio:.1f}x" for ratio in ratios), figure((wider[1] - base[1]) * 2**20 / (9 * particles)))


def output_row(name: str, given: argparse.Namespace) -> None:
    model, steps, reads, writes = OUTPUTS[name]
    Path("model.ppl").write_text(model)
    series = [round(math.sin(t * t), 4) for t in range(steps)]
    data = Path(f"data.{reads}")
    rows = (f"{t},{y}\n" for t, y in enumerate(series))
    data.write_text(json.dumps({"y": series}) if reads == "json" else "t,y\n" + "".join(rows))
    command = [given.shoal, "run", "model.ppl", "--data", data]
    command += ["--output", f"draws.{writes}"] if writes else []
    seconds = run_alone(command)[0]
    inference, rest = seconds["inference"], seconds["rest"]
    row(name, figure(inference * 1e3), figure(rest * 1e3), f"{rest / inference:.2f}x")


TABLES = {
    "compile": (compile_row, list(PROGRAMS),
                ["Program", f"{SMALL} lines, ms", f"{10 * SMALL} lines, ms", "Ratio"]),
    "growth": (growth_row, sorted(EVERY),
               ["Model", "10x steps", "10x particles", "10x iterations", "Bytes a particle"]),
    "output": (output_row, list(OUTPUTS), ["Run", "Inference, ms", "The rest, ms", "Ratio"]),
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
