"""Calibrant beside its peers and the bare loop, in one run: python -m benchmarks.peers [PART ...].

Each peer is installed apart on first use. The measuring is done in a network namespace that has
only loopback, since some report usage even when told not to. That needs Linux, with `unshare` and
`ip`, and promptfoo's Node needs `micromamba`.
"""

import argparse
import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.bench import CALIBRANT, bench
from benchmarks.peers.tools import peers_in

# Each part's title, number of tests, and seconds a call.
WORK = {
    "one": ("One test", 1, 0.0),
    "thousand": ("1,000 tests, no latency", 1_000, 0.0),
    "latency": ("1,000 tests, 200 ms a call", 1_000, 0.2),
    "ten-thousand": ("10,000 tests, no latency", 10_000, 0.0),
}
PARTS = ["start-up", *WORK]


def run_peer(peer, it, patience):
    before = it.calls()
    measurement = it.measure(peer.command(it), patience=patience, variables=peer.variables(it))
    calls = it.calls() - before
    if measurement.was_stopped:
        print(f"  ({peer.name} was stopped with {calls:,} of {2 * it.test_count:,} calls made)")
    elif calls != 2 * it.test_count:
        raise SystemExit(f"{peer.name} made {calls} calls for {it.test_count} tests, not two each.")
    return measurement


def compare(title, ours, peers):
    """Ours take a turn before each peer and after the last, so that drift touches all alike."""
    print(f"\n{title}", flush=True)
    turns = {name: [] for name in [*ours, *peers]}
    for peer in [*peers, None]:
        for name, contender in ours.items():
            turns[name].append(contender())
        if peer:
            turns[peer].append(peers[peer]())
    seconds = {name: statistics.median(turn.seconds for turn in turns[name]) for name in turns}
    for name, measurements in turns.items():
        over = ">" if any(turn.was_stopped for turn in measurements) else " "
        peak = max(turn.megabytes for turn in measurements)
        ratio = seconds[name] / seconds["Calibrant"]
        print(f"  {name:<16}{over}{seconds[name]:7.2f} s  {over}{ratio:6.2f}x  {peak:5.0f} MB")


def start_up(peers):
    with bench(1) as it:
        compare(
            "--help, or the import",
            {"Calibrant": partial(it.measure, [*CALIBRANT, "--help"])},
            {
                peer.name: partial(it.measure, peer.start_up(), variables=peer.variables(it))
                for peer in peers
            },
        )


def work(part, peers, patience):
    title, test_count, latency = WORK[part]
    with bench(test_count, latency) as it:
        compare(
            title,
            {"Calibrant": it.calibrant, "bare loop": it.bare_loop},
            {peer.name: partial(run_peer, peer, it, patience) for peer in peers},
        )


def leave_the_network():
    """Start this command again in a new network namespace, unless this is that second start."""
    if os.environ.get("ONLY_LOOPBACK"):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    again = ["unshare", "--map-root-user", "--net", *sys.orig_argv]
    os.execvpe("unshare", again, os.environ | {"ONLY_LOOPBACK": "1"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--peer", action="append", help="Only this peer. May be repeated.")
    parser.add_argument("--folder", type=Path, default=Path(".cache/peers"), help="For the peers.")
    parser.add_argument("--patience", type=float, help="Stop a peer after so many seconds.")
    arguments = parser.parse_args()
    peers = peers_in(arguments.folder.resolve())
    names = [peer.name for peer in peers]
    for chosen, known in [(arguments.parts, PARTS), (arguments.peer or [], names)]:
        if unknown := set(chosen) - set(known):
            parser.error(f"unknown name {min(unknown)}; choose from {', '.join(known)}")
    peers = [peer for peer in peers if peer.name in (arguments.peer or names)]
    for peer in peers:
        peer.ensure_installed()

    leave_the_network()
    print(", ".join(f"{peer.name} {peer.version}" for peer in peers))
    print("Time, that time over Calibrant's, and peak memory.")
    for part in arguments.parts or PARTS:
        if part == "start-up":
            start_up(peers)
        else:
            work(part, peers, arguments.patience)


if __name__ == "__main__":
    main()
