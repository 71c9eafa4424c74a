"""Every product rule. A feature may call those before it: workspaces, suites, runs, reports."""
