#!/usr/bin/env python3
"""Time each distribution's sampler and density against plain/distributions.cpp, in nanoseconds a call.

Parameters are either uniform or each particle's own. It fails if the two programs' means disagree.
"""
import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ONE_ALGORITHM, chosen, figure, heading, options, row, summary

PARTICLES = 2000
FIRST = {"Dirichlet": "{}[0]", "Multinomial": "{}[0]", "MvNormal": "{}[0]", "Wishart": "{}[0][0]",
         "InvWishart": "{}[0][0]", "Bernoulli": "int({})", "BernoulliLogit": "int({})"}
MODEL = """
data steps: int;
fn covariance(s: real) -> [[real]] {{ return [[2 * s, 0.5, 0.25], [0.5, 1, 0.1], [0.25, 0.1, 1]]; }}
model {{
  let s = 1.0;
  let x ~ {case};
  let own ~ Uniform(0.9, 1.1);
  var total = 0.0;
  for t in 0..steps {{
    let s = (1 + 1e-9 * t) * {factor};
    total += min(abs(real({call})), 500);
  }}
  return total / steps;
}}
"""


def compare(case: str, given: argparse.Namespace, model: Path) -> None:
    steps = 50 if given.quick else 250
    command = [given.shoal.with_name("plain-distributions"), case, str(PARTICLES), str(steps)]
    plain = iter(subprocess.check_output(command).splitlines())
    cells = []
    for call in FIRST.get(case.split("(")[0], "{}").format(f"sample({case})"), f"logpdf({case}, x)":
        for factor in "1", "own":
            model.write_text(MODEL.format(case=case, call=call, factor=factor))
            result = summary([given.shoal, "run", model, *ONE_ALGORITHM, "--method", "importance",
                              "--particles", str(PARTICLES), "--set", f"steps={steps}"])
            seconds, mean = map(float, next(plain).split())
            value = result["variables"]["value"]
            if abs(value["mean"] - mean) > 7 * value["sd"] / PARTICLES**0.5 + 1e-6:
                sys.exit(f"{call}: the mean is {value['mean']}, and {mean} in C++")
            times = result["seconds"]["inference"], seconds
            cells.append(" / ".join(figure(time * 1e9 / (PARTICLES * steps)) for time in times))
    row(f"`{case}`", *cells)


def main() -> None:
    given = options(__doc__)
    cases = subprocess.check_output([given.shoal.with_name("plain-distributions")], text=True).splitlines()
    heading("Shoal / C++", "Draw, uniform", "Draw, varying", "Density, uniform", "Density, varying")
    with tempfile.TemporaryDirectory() as folder:
        for case in chosen(cases, given):
            compare(case, given, Path(folder, "model.ppl"))


if __name__ == "__main__":
    main()
