"""Every command and page on a usual project and on one ten times as large.

    python -m benchmarks.growth [WORD…]

With words, only the entries that hold one of them. It exits with 1 if anything grew faster than
its job allows. `docs/benchmarks/performance.md` has the method.
"""
