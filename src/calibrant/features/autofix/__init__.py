"""Auto-Fix: a loop that proposes patches to a system, and keeps those that hold up."""
