"""Reading free text as a person would: its numbers, dates and terms, and what it asserts."""
