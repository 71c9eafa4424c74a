name: every-key
description: Not a suite to learn from.
models:
  preset:
    model: ollama:llama3.2
  whole:
    model: large
    timeout: 30.0
    tries: 2
    rpm: 600.0
    api: anthropic
    base_url: https://models.example.com/v1
    api_key_env: MODELS_KEY
    price:
      input: 1.0
      output: 2.0
      cache_read: 0.1
      cache_write: 1.25
      tiers:
        - input: 2.0
          output: 4.0
          cache_read: 0.2
          cache_write: 2.5
          above: 200000
    max_output_tokens: 300
    temperature: 0.2
    structured_output: true
    extra_body:
      top_p: 0.9
    batch: false
  gemini:
    model: gemini-2.5-flash
    vertex:
      project: demo
      location: europe-west4
      bucket: gs://evals/batches
      token_command: gcloud auth print-access-token
      storage_url: https://storage.example.com
  panel:
    model: jury
    jury:
      - preset
      - whole
    combine: median
judge: small
fallback_judge: careful
systems:
  plain:
    type: chat
    model: small
    prompt: Give the year.
    tools:
      - name: look_up
        description: Finds a town.
        parameters:
          type: object
  search:
    type: rag
    model: small
    documents:
      - docs
    k: 2
    chunk_size: 200
    chunk_overlap: 20
    retrieval: hybrid
    embedding: local:sentence-transformers/all-MiniLM-L6-v2
    reranker: cross-encoder/ms-marco-MiniLM-L6-v2
    rerank_threshold: 0.1
    candidates: 10
    prompt: Give the year.
    exclusions:
      - doc: towns.md
        span:
          - 0
          - 7
    patches:
      - doc: towns.md
        span:
          - 38
          - 42
        text: "1200"
  own:
    type: python
    target: every_key_code:answer
    parameters:
      prompt:
        value: Be brief.
      style:
        value: plain
        choices:
          - formal
      depth:
        value: 2
        min: 1
        max: 5
        step: 1
    timeout: 10.0
    rpm: 60000.0
  remote:
    type: http
    url: https://bot.example.com/ask
    parameters:
      depth:
        value: 3
    timeout: 20.0
    tries: 3
    rpm: 120.0
    method: PUT
    headers:
      Authorization: Bearer ${BOT_KEY}
    body:
      query: "{{question}}"
    answer_path: reply.text
    contexts_path: reply.sources
    candidates_path: reply.found
    index_id_path: reply.index
    index_group_id_path: reply.indexes
    tool_calls_path: reply.calls
  other-remote:
    type: http
    url: https://bot.example.com/ask
    contexts_path: sources
    discarded_path: dropped
  last-week:
    type: recorded
    answers: answers.csv
scorers:
  - answer-match
  - type: exact-match
    key: exact
    weight: 2.0
    threshold: 0.0
    case_sensitive: false
  - type: keyword-inclusion
    keywords:
      - In
  - type: numeric
    tolerance: 1
    relative_tolerance: 0.001
  - type: regex
    pattern: \S+@\S+
    negate: true
    case_sensitive: false
  - type: json-schema
    weight: 0.0
    schema:
      type: number
    allow_fence: true
  - type: tool-calls
    ordered: true
    allow_extra_calls: true
    allow_extra_arguments: true
  - type: semantic-match
    nli: false
  - type: grounded
    nli: false
  - type: context-hit
    k: 3
  - context-recall
  - context-precision
  - context-mrr
  - context-ndcg
  - type: llm-correctness
    judge: careful
    guidance: Check the year.
    extra_guidance: Be strict.
  - llm-relevance
  - llm-completeness-coverage
  - llm-faithfulness
  - llm-context-recall
  - type: llm-tone-alignment
    guidelines:
      - Plain words.
  - type: llm-rubric
    rubric: It names a year.
    show_contexts: true
  - type: every_key_code:brief
    limit: 5
threshold: 0.5
suggestion_generation:
  merger:
    id: small
tests:
  - id: ashbury
    question: When was Ashbury founded?
    references:
      - "1200"
    doc: towns.md
    span:
      - 11
      - 58
    contextIds:
      - towns
    passages:
      - Ashbury got its charter in 1200
    toolCalls:
      - name: look_up
        arguments:
          town: Ashbury
    group: ash
    tags:
      - critical
    metadata:
      note: "naïve 東京 \u0000"
  - id: ashford
    question:
      - role: user
        content: When was Ashford founded?
    references:
      - "1201"
  - id: ruler
    question: Who rules Ashley?
    expectRefusal: true
