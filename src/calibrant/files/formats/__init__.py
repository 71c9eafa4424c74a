"""The syntax of CSV, xlsx, JSON and YAML. Nothing here knows what a column or a key means."""
