"""What the benchmarks share: their options, one timed run of a model, and Markdown tables."""
import argparse
import json
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

MODELS = Path(__file__).absolute().with_name("wide")
ONE_ALGORITHM = ["--no-pass", "lazy", "--no-pass", "marginalize"]


def options(description: str, tables: Sequence[str] = ()) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shoal", type=lambda text: Path(text).absolute())
    parser.add_argument("names", nargs="*", help="only the rows that start with one of these")
    parser.add_argument("--quick", action="store_true", help="one short run for each figure")
    if tables:
        parser.add_argument("--table", choices=tables, help="only this table")
    return parser.parse_intermixed_args()


def chosen(names: Iterable[str], given: argparse.Namespace) -> list[str]:
    return [name for name in names if name.startswith(tuple(given.names or [""]))]


def summary(command: Sequence[str | Path]) -> Any:
    """What a run on one thread prints."""
    return json.loads(subprocess.check_output([*command, "--threads", "1", "--seed", "1", "--json"]))


def least(measure: Callable[[], float], given: argparse.Namespace) -> float:
    """The least seconds of three runs, or of one that is long."""
    first = measure()
    return first if given.quick or first > 0.5 else min(first, measure(), measure())


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
