"""What runs show: summaries, comparisons, gates and reports.

`summary`, `comparison` and `gate` work on evidence alone; `outcome` and `gating` bring them stored
runs. `conducting` takes a request all the way, from starting its runs to gating them.
"""
