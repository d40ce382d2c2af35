"""Times ndreduce, its installed rivals and a plain streaming read, and checks the answers."""

import argparse
import csv
import itertools
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from . import cases, report


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+)(B|KiB|MiB|GiB)", text)
    if not match:
        raise SystemExit(f"{text!r} is not a size such as 32KiB or 256MiB")
    return int(match[1]) << 10 * ("B", "KiB", "MiB", "GiB").index(match[2])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument_group("cases").add_argument
    add("--table", type=Path, default=cases.TABLE, help="a table of cases, or an earlier --csv")
    add("--random", type=int, metavar="N", help="draw N cases instead")
    add("--seed", type=int, default=0)
    add("--size", nargs="+", default=["256MiB"], help="for example 256MiB 2MiB 32KiB")
    add("--family", nargs="+", help=f"only these; {cases.EXTRA_FAMILIES} run only when named")
    add("--op", nargs="+")
    add("--dtype", nargs="+")
    add("--match", metavar="REGEX", default="", help="only cases whose printed name has this")
    add = parser.add_argument_group("contenders").add_argument
    add("--device", choices=("cpu", "cuda", "hip", "metal"), default="cpu")
    add("--input", choices=("numpy", "torch", "cupy", "mlx", "buffer"), help="ndreduce's input")
    add("--threads", type=int, help="cores for every contender (default: all)")
    add("--rivals", nargs="*", metavar="NAME", help="default: all installed; no name: none")
    add("--fastest-in", type=Path, metavar="CSV", help="per case, only the rival that won there")
    add("--budget", type=float, default=0.01, help="seconds of repeats per contender and case")
    add = parser.add_argument_group("output").add_argument
    add("--csv", type=Path, default=Path(os.devnull), help="write each result here as it comes")
    add("--worst", type=int, metavar="N", help="list only the N worst cases, and those behind")
    args = parser.parse_args()
    args.input = args.input or ("numpy" if args.device == "cpu" else "torch")
    return args


def is_wanted(case: cases.Case, args: argparse.Namespace) -> bool:
    unsupported = (
        (args.input == "torch" and case.view == "flip")
        or (args.input == "buffer" and case.dtype == "bfloat16")
        or (args.device == "metal" and re.search("float64|complex128", case.dtype + case.keywords))
    )
    return bool(
        not unsupported
        and (case.family in args.family if args.family else case.family not in cases.EXTRA_FAMILIES)
        and case.op in (args.op or [case.op])
        and case.dtype in (args.dtype or [case.dtype])
        and re.search(args.match, report.describe(case.columns()))
    )


def choose_cases(args: argparse.Namespace) -> Iterator[tuple[str, cases.Case]]:
    """Each case, scaled, with the name of its size. One of fixed shape comes once."""
    for size in args.size:
        nbytes = parse_size(size)
        source = cases.draw(args.seed, nbytes) if args.random else cases.read_table(args.table)
        tries = itertools.islice(source, 100_000)
        wanted = (
            (size if None in case.shape else "fixed size", scaled)
            for case in tries
            if (scaled := case.scaled(nbytes)) and is_wanted(scaled, args)
        )
        yield from itertools.islice(wanted, args.random)


def prepare_process(threads: int | None) -> int:
    """Sets what the libraries read when they are imported. Returns the number of cores."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))[:threads]
        os.sched_setaffinity(0, cores)
        threads = len(cores)
    threads = threads or os.cpu_count() or 1
    for library in ("OMP", "NUMBA", "NDREDUCE"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    os.environ.update(JAX_ENABLE_X64="1", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.35"  # of a GPU; JAX never gives any back
    warnings.simplefilter("ignore")
    return threads


def main() -> int:
    args = parse_arguments()
    threads = prepare_process(args.threads)
    from .contest import Contest
    from .inputs import contents

    chosen = sorted(dict.fromkeys(choose_cases(args)), key=lambda entry: contents(entry[1]))
    if not chosen:
        raise SystemExit("no case passes the filters")
    largest = max(case.nbytes for _, case in chosen)
    contest = Contest(largest, args.device, args.input, threads, args.budget)
    usual = contest.installed_rivals() if args.rivals is None else args.rivals
    earlier = report.read(args.fastest_in) if args.fastest_in else []
    winners = {report.describe(row): report.fastest_rival(row) for row in earlier}

    def rivals(case: cases.Case) -> list[str]:
        winner = winners.get(report.describe(case.columns()))
        return [winner] if winner else usual

    print(f"{args.device}, {threads} threads, {args.input} input; rivals: {', '.join(usual)}")
    contest.compile((case, rivals(case)) for _, case in chosen)
    rows, errors = [], 0
    with args.csv.open("w", newline="", buffering=1) as file:
        table = csv.DictWriter(file, report.COLUMNS)
        table.writeheader()
        for done, (size, case) in enumerate(chosen):
            if sys.stderr.isatty():
                print(f"{done} of {len(chosen)}", end="\r", file=sys.stderr)
            row = {"size": size} | case.columns()
            try:
                rows.append(row | contest.run(case, rivals(case)))
                table.writerow(rows[-1])
            except Exception as error:
                print(f"ERROR in {report.describe(row)}: {error!r}")
                errors += 1
    report.show(rows, args.worst)
    wrong = sum(not row["right"] for row in rows)
    print(f"\n{len(chosen)} cases, {wrong} wrong, {errors} failed")
    return int(wrong + errors > 0)


if __name__ == "__main__":
    sys.exit(main())
