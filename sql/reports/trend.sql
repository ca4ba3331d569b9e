-- How has each model's step time moved over the runs, and when did its level change?
-- One row per run and model, the oldest run first.
-- Covers: the workload.
-- If empty: No run of this workload has steps. `pipeline compare` sets kernels side by side.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   captured_at: When it was captured, in UTC.
--   model: The model's name, or else (steps), (graph 1) and the like.
--   step_ns: The step time that `pipeline check` judges: the mean over all ranks, without warm-up,
--     and with each device's slowest step, or slowest 1%, cut down to the next slowest.
--   mean_ns: That mean with no step cut down, as in `pipeline compare`.
--   step_count: The steps in it.
--   baseline_ns: The level that it was judged against.
--   change_share: How much slower it is than that level, as a fraction.
--   limit_share: The largest change that passes.
--   verdict: That of `pipeline check`: passed, regressed, faster, improved, accepted, incomplete
--     or no history.
--   level_change: On the first night of another level: slower, recovered, faster or accepted. A
--     regression that was gone by the next night changes no level.
--   labels: The labels given at ingest, as JSON.
WITH runs AS (
  SELECT
    workload,
    run,
    coalesce(min(start_ns) FILTER (kind = 'msprof'), min(start_ns)) AS start_ns,
    nullif(first(labels ORDER BY length(labels) DESC, labels), '{}') AS labels
  FROM captures
  GROUP BY workload, run
),

means AS (
  SELECT
    workload,
    run,
    model,
    sum(step_count)::BIGINT AS step_count,
    round(sum(total_ns) / sum(step_count))::BIGINT AS mean_ns,
    bool_or(getvariable('model')::VARCHAR IN (model, model_id::VARCHAR)) AS is_chosen
  FROM step_times
  JOIN captures USING (capture_id)
  GROUP BY workload, run, model
),

changes AS (
  SELECT
    workload,
    run,
    model,
    CASE
      WHEN verdict = 'accepted' THEN 'accepted'
      -- The gate calls the third faster night in a row improved.
      WHEN verdict = 'faster' AND lead(verdict, 2) OVER nights = 'improved' THEN 'faster'
      WHEN verdict = 'regressed'
        AND lag(verdict) OVER nights != 'regressed'
        AND lead(verdict, 1, 'regressed') OVER nights IN ('regressed', 'accepted') THEN 'slower'
      WHEN verdict != 'regressed'
        AND lag(verdict) OVER nights = 'regressed'
        AND lag(verdict, 2) OVER nights = 'regressed' THEN 'recovered'
    END AS level_change
  FROM judged_runs
  WHERE verdict != 'incomplete'
  WINDOW nights AS (PARTITION BY workload, model ORDER BY run_number)
)

SELECT
  workload,
  run,
  strftime(make_timestamp(start_ns // 1000), '%Y-%m-%d %H:%M:%S') AS captured_at,
  model,
  step_ns,
  mean_ns,
  step_count,
  baseline_ns,
  change_share,
  limit_share,
  verdict,
  level_change,
  labels
FROM judged_runs
JOIN runs USING (workload, run)
JOIN means USING (workload, run, model)
LEFT JOIN changes USING (workload, run, model)
WHERE getvariable('model') IS NULL OR is_chosen
ORDER BY workload, run_number, model
