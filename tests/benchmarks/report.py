"""Timing and printing."""

import time


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(
            f"| {' | '.join(f'{c:.1f}' if isinstance(c, float) else str(c) for c in row)} |",
            flush=True,
        )


def seconds(work, repeats=1):
    """The least of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
