"""Chat, embedding and local models: their wire formats, prices and presets.

`pool` hands them out. `chat` makes one call, `structured` asks for JSON, and `batch/` buys many.
"""
