"""ReliefF and mRMR beside the fastest peers, on all cores.

    METAFS_DATA=DATA python benchmarks/filters.py [DATA SET ...]

A time is the best of several warm calls of the public interface, checks of the input included.
"""

import subprocess
import sys

from common import microarray, peer_python, timed

# Our filter: its peer, and the least speed-up wanted on tumors11.
CASES = {"relieff": ("fast-select", 2), "mrmr": ("mrmrs", 10)}
N_FEATURES = 50


def job(tool, X, y):
    if tool == "fast-select":
        from fast_select import ReliefF

        return lambda: ReliefF(N_FEATURES, n_neighbors=10, backend="cpu").fit(X, y)
    if tool == "mrmrs":
        import polars as pl
        from mrmrs import mrmr

        frame, target = pl.DataFrame(X), pl.Series(y)
        return lambda: mrmr(frame, target, N_FEATURES, "classification")
    from metafs import FilterSelector

    return lambda: FilterSelector(tool, N_FEATURES, n_jobs=-1).fit(X, y)


def best_seconds(tool, name):
    run = job(tool, *microarray(name))
    run()
    times = []
    while len(times) < 2 or sum(times) < 0.5:
        times.append(timed(run)[0])
    return min(times)


def peer_seconds(peer, name):
    python = peer_python(peer)
    return python and float(subprocess.check_output([python, __file__, "--as", peer, name]))


def main(names):
    print("| Data | Filter | metafs | Peer | Its time | Ratio | Target |")
    print("|---" * 7 + "|")
    for name in names or ["tumors11"]:
        for tool, (peer, target) in CASES.items():
            ours, theirs = best_seconds(tool, name), peer_seconds(peer, name)
            versus = (
                f"{theirs * 1e3:.1f} ms | {theirs / ours:.1f}x" if theirs else "not installed |"
            )
            wanted = f"{target}x" if name == "tumors11" else ""
            print(f"| {name} | {tool} | {ours * 1e3:.1f} ms | {peer} | {versus} | {wanted} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as"]:
        print(best_seconds(*sys.argv[2:]))
    else:
        main(sys.argv[1:])
