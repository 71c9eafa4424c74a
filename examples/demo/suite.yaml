name: fernwhistle-support
description: Does a second retrieval configuration answer customers better than the first?
tests: tests.yaml
systems:
  # Small chunks, and only the best one.
  first-try: {type: rag, documents: docs/, k: 1, chunk_size: 300, chunk_overlap: 0}
  # Calibrant's defaults. With no `model`, both answer by quoting the best sentences.
  wider: {type: rag, documents: docs/, k: 4, chunk_size: 1000, chunk_overlap: 200}
scorers:
  - {type: answer-match, weight: 2}
  - context-hit
threshold: 0.7
