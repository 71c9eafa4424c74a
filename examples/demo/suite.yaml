name: fernwhistle-support
description: Is 2,000 characters of context better spent on one large chunk or on four small ones?
tests: tests.yaml
systems:
  # With no `model`, a rag system answers by quoting the best sentences that it retrieved.
  one-large-chunk: {type: rag, documents: docs/, k: 1, chunk_size: 2000, chunk_overlap: 0}
  four-small-chunks: {type: rag, documents: docs/, k: 4, chunk_size: 500, chunk_overlap: 100}
scorers: [answer-match, context-hit]
threshold: 0.7
