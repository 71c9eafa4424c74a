rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 5m

tests:
  # Two days at 0.9, then one at: 0.7 (falls), 0.9 (steady), 0.8 on 48 scores (few), 0.7 (pushed).
  - interval: 1h
    input_series:
      - {series: 'rag_quality_score_distribution_count{dataset="falls", metric_name="m"}', values: 0+10x72}
      - {series: 'rag_quality_score_distribution_sum{dataset="falls", metric_name="m"}', values: 0+9x47 432+7x24}
      - {series: 'rag_quality_score_distribution_count{dataset="steady", metric_name="m"}', values: 0+10x72}
      - {series: 'rag_quality_score_distribution_sum{dataset="steady", metric_name="m"}', values: 0+9x72}
      - {series: 'rag_quality_score_distribution_count{dataset="few", metric_name="m"}', values: 0+2x72}
      - {series: 'rag_quality_score_distribution_sum{dataset="few", metric_name="m"}', values: 0+1.8x47 86.4+1.6x24}
      - {series: 'rag_quality_score_distribution_count{dataset="pushed", job="ci"}', values: 0+10x72}
      - {series: 'rag_quality_score_distribution_sum{dataset="pushed", job="ci"}', values: 0+9x47 432+7x24}
      - {series: 'push_time_seconds{job="ci"}', values: 1+0x72}
    alert_rule_test:
      - {eval_time: 48h, alertname: CalibrantScoreDrift}
      - eval_time: 72h
        alertname: CalibrantScoreDrift
        exp_alerts:
          - exp_labels: {severity: warning, dataset: falls, metric_name: m}
            exp_annotations: {summary: m on falls is 0.20 below its mean of the week before.}

  - interval: 5m
    input_series:
      - {series: 'calibrant_run_score{dataset="clear", system="bot"}', values: 0.9+0x23 0.6}
      - {series: 'calibrant_run_score_high{dataset="clear", system="bot"}', values: 0.95+0x23 0.7}
      - {series: 'calibrant_run_score{dataset="noise", system="bot"}', values: 0.9+0x23 0.8}
      - {series: 'calibrant_run_score_high{dataset="noise", system="bot"}', values: 0.95+0x23 0.93}
      - {series: calibrant_queue_oldest_seconds, values: 0+0x12 0+300x11}
      - {series: calibrant_workers, values: 2+0x12 0+0x11}
      - {series: 'up{job="calibrant"}', values: 1+0x12 0+0x11}
      - {series: 'calibrant_results_total{dataset="d", system="bad", status="error"}', values: 0+0x12 0+20x11}
      - {series: 'calibrant_results_total{dataset="d", system="bad", status="scored"}', values: 0+80x24}
      - {series: 'calibrant_results_total{dataset="d", system="good", status="error"}', values: 0+1x24}
      - {series: 'calibrant_results_total{dataset="d", system="good", status="scored"}', values: 0+80x24}
      - {series: 'calibrant_failed_scores_total{dataset="d", metric_name="m"}', values: 0+0x12 0+2x11}
      - {series: 'calibrant_run_scored_ratio{dataset="d"}', values: 1+0x12 0.5+0x11}
      - {series: 'calibrant_runs_ended_total{status="failed"}', values: 0+0x20 1+0x3}
      - {series: 'calibrant_runs_ended_total{status="completed"}', values: 0+1x24}
      - {series: 'calibrant_webhook_deliveries{status="pending"}', values: 1+0x24}
    alert_rule_test:
      - {eval_time: 55m, alertname: CalibrantRunScoreDropped}
      - {eval_time: 55m, alertname: CalibrantQueueStalled}
      - {eval_time: 55m, alertname: CalibrantNoWorkers}
      - {eval_time: 55m, alertname: CalibrantDown}
      - {eval_time: 55m, alertname: CalibrantSystemErrors}
      - {eval_time: 55m, alertname: CalibrantScorerFailing}
      - {eval_time: 55m, alertname: CalibrantRunPartlyScored}
      - {eval_time: 55m, alertname: CalibrantRunsEndingEarly}
      - {eval_time: 55m, alertname: CalibrantWebhooksUndelivered}
    promql_expr_test:
      - eval_time: 2h
        expr: count by (alertname, dataset, system) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="CalibrantRunScoreDropped", dataset="clear", system="bot"}', value: 1}
          - {labels: '{alertname="CalibrantQueueStalled"}', value: 1}
          - {labels: '{alertname="CalibrantNoWorkers"}', value: 1}
          - {labels: '{alertname="CalibrantDown"}', value: 1}
          - {labels: '{alertname="CalibrantSystemErrors", dataset="d", system="bad"}', value: 1}
          - {labels: '{alertname="CalibrantScorerFailing", dataset="d"}', value: 1}
          - {labels: '{alertname="CalibrantRunPartlyScored", dataset="d"}', value: 1}
          - {labels: '{alertname="CalibrantRunsEndingEarly"}', value: 1}
          - {labels: '{alertname="CalibrantWebhooksUndelivered"}', value: 1}
