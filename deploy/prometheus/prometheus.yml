rule_files:
  - alerts.yml

scrape_configs:
  # One job for each workspace, with a qa:read key to it. Every server gives the same numbers,
  # so scrape one address.
  - job_name: calibrant
    scrape_interval: 30s
    authorization:
      credentials_file: calibrant.key
    static_configs:
      - targets: ["127.0.0.1:8400"]
