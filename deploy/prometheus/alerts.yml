groups:
  - name: calibrant-drift
    interval: 5m
    rules:
      # A push from CI replaces counters instead of adding to them, so pushed ones are left out.
      - record: calibrant:scores:increase1d
        expr: >-
          increase(rag_quality_score_distribution_count[1d])
          unless on (job, instance) last_over_time(push_time_seconds[1d])
      - record: calibrant:scores:increase7d_before
        expr: increase(rag_quality_score_distribution_count[7d] offset 1d)
      - record: calibrant:score:mean1d
        expr: >-
          increase(rag_quality_score_distribution_sum[1d])
          / (calibrant:scores:increase1d >= 30)
      - record: calibrant:score:mean7d_before
        expr: >-
          increase(rag_quality_score_distribution_sum[7d] offset 1d)
          / (calibrant:scores:increase7d_before >= 30)

      # Scores from 0 to 1 with mean m have a variance of at most m(1 - m).
      - alert: CalibrantScoreDrift
        expr: >-
          (calibrant:score:mean7d_before - calibrant:score:mean1d > 0.05)
          > 3 * sqrt(
            clamp_min(calibrant:score:mean7d_before * (1 - calibrant:score:mean7d_before), 0.01)
            * (1 / calibrant:scores:increase1d + 1 / calibrant:scores:increase7d_before)
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.metric_name }} on {{ $labels.dataset }} is {{ printf "%.2f" $value }} below
            its mean of the week before.

      - alert: CalibrantRunScoreDropped
        expr: calibrant_run_score_high < avg_over_time(calibrant_run_score[7d] offset 1h)
        labels: {severity: warning}
        annotations:
          summary: >-
            The latest run of {{ $labels.dataset }} on {{ $labels.system }} has its whole interval
            below the week's mean.

  - name: calibrant-queue
    rules:
      - alert: CalibrantQueueStalled
        expr: calibrant_queue_oldest_seconds > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A run has been queued for over 10 minutes. Start a worker, or more of them.

      - alert: CalibrantNoWorkers
        expr: calibrant_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running, so queued runs and webhooks wait.

      - alert: CalibrantDown
        expr: up{job=~"calibrant.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The server cannot be scraped. Check it, its database and the scrape's key.

  - name: calibrant-errors
    rules:
      - alert: CalibrantSystemErrors
        expr: >-
          (sum without (status) (increase(calibrant_results_total{status="error"}[1h])) >= 5)
          / sum without (status) (increase(calibrant_results_total[1h])) > 0.1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.system }} gave no answer to over a tenth of {{ $labels.dataset }}."

      - alert: CalibrantScorerFailing
        expr: increase(calibrant_failed_scores_total[1h]) >= 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.metric_name }} often gives no verdict on {{ $labels.dataset }}."

      - alert: CalibrantRunPartlyScored
        expr: calibrant_run_scored_ratio < 0.9
        labels: {severity: warning}
        annotations:
          summary: The latest score of {{ $labels.dataset }} leaves out over a tenth of its tests.

      - alert: CalibrantRunsEndingEarly
        expr: increase(calibrant_runs_ended_total{status=~"failed|stopped"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A run ended as {{ $labels.status }}. `calibrant runs` says why.

      - alert: CalibrantWebhooksUndelivered
        expr: min_over_time(calibrant_webhook_deliveries{status="pending"}[1h]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Webhook deliveries have been waiting for over an hour.
