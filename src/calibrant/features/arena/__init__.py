"""The arena: real people compare variants' answers, and what they find feeds the suites."""
