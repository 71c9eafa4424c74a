"""How large a user's file may be: far above real use. docs/reference/test-files.md lists these."""

MEGABYTE = 1_000_000

MAX_STREAMED_BYTES = 4_000 * MEGABYTE
"""CSV, TSV and JSONL, which are read a row at a time."""
MAX_DOCUMENT_BYTES = 250 * MEGABYTE
"""JSON, YAML, TOML and xlsx, which are read whole."""
MAX_FIELD_CHARS = 10_000_000
MAX_LINE_CHARS = 50_000_000
MAX_NESTING = 64
MAX_ALIAS_CHARS = 100_000_000
"""What all the aliases of a YAML file may expand to."""
ALIAS_CHARS_PER_VALUE = 50
"""What a value counts for beside its text, so that a mass of empty lists is not free."""
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_SHEET_CELLS = 20_000_000
"""From A1 to the furthest filled cell: the workbook reader allocates the whole rectangle."""
