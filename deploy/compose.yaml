# A server, workers and PostgreSQL. docs/operating/deployment.md says how to start it.
name: calibrant

x-calibrant: &calibrant
  build: ..
  restart: unless-stopped
  init: true
  # Time to finish the requests and calls in hand.
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  # For the model keys that calibrant.toml names.
  env_file:
    - path: .env
      required: false
  environment:
    CALIBRANT_DATABASE_URL: postgresql://calibrant@postgres/calibrant
    # Beside the URL, where any character would have to be escaped.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set it in deploy/.env, as docs/operating/deployment.md shows}
    CALIBRANT_MASTER_KEY: ${CALIBRANT_MASTER_KEY:?Set it in deploy/.env, as docs/operating/deployment.md shows}
  volumes:
    - ${CALIBRANT_PROJECT:-./project}:/project:ro
    # TrustRuns and training data, unless CALIBRANT_STORAGE names a bucket.
    - files:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  server:
    <<: *calibrant
    command: [serve, --host, 0.0.0.0, --port, "8400", --no-worker, --no-link]
    ports:
      - 127.0.0.1:${CALIBRANT_PORT:-8400}:8400
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8400); c.request("GET", "/healthz"); assert c.getresponse().status == 200
      interval: 15s
      start_period: 30s

  worker:
    <<: *calibrant
    command: [worker]
    deploy:
      replicas: ${CALIBRANT_WORKERS:-2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: calibrant
      POSTGRES_DB: calibrant
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets itself up, the image runs a server that listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=calibrant]
      interval: 3s
      retries: 40

volumes:
  database:
  files:
