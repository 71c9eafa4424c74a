name: own-pipeline
tests: ../demo/tests.yaml
systems:
  app:
    type: python
    target: pipeline:answer
    parameters:
      prompt: Answer from the passages.  # Auto-Fix rewrites this one
      k: {value: 1, min: 1, max: 6}      # AutoRAG searches these three
      chunk_size: {value: 200, min: 200, max: 1200, step: 200}
      weighting: {value: count, choices: [count, rarity]}
scorers: [answer-match]
