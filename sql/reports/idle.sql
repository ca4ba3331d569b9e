-- Why the device stood idle, and which call or op was responsible.
-- One row per device, cause and responsible call or op, the largest first and short gaps last.
-- If empty: No device was idle between its first op and its last.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture_id: The capture.
--   rank: The capture's rank in its job.
--   device_id: The device.
--   source: What marks the steps, if --step, --model or --steps-from chose any.
--   cause: That of gap_causes, or short gaps (under 5 µs each). A model's step is also idle while
--     other models run, which counts with the short gaps.
--   responsible: The call, op or task, as in gap_causes.
--   thread_id: The thread of the responsible call, which need not be the one that launches.
--   idle_ns: The time. It adds up to the idle time of the device's span, or of the chosen steps.
--   share: That time as a fraction of the device's idle time.
--   cause_share: The same for all rows with this cause.
--   gaps: How many gaps there were. Short gaps are not counted.
--   longest_ns: The longest of them.
--   longest_start_ns: When it began.
WITH stepped AS (
  FROM chosen_steps
  WHERE getvariable('first_step') IS NOT NULL
    OR getvariable('model') IS NOT NULL
    OR getvariable('step_source') IS NOT NULL
),

whole AS (
  FROM device_times
  WHERE getvariable('first_step') IS NULL
    AND getvariable('model') IS NULL
    AND getvariable('step_source') IS NULL
    AND coalesce(device_id = getvariable('device'), true)
),

covered_gaps AS (
  SELECT step_gaps.capture_id, step_gaps.device_id, gap_id, start_ns, end_ns
  FROM step_gaps
  JOIN stepped
    ON stepped.capture_id = step_gaps.capture_id
    AND stepped.source = step_gaps.source
    AND stepped.step = step_gaps.step
    AND stepped.device_id IS NOT DISTINCT FROM step_gaps.device_id
    AND stepped.model_id IS NOT DISTINCT FROM step_gaps.model_id
  UNION ALL
  SELECT gaps.capture_id, gaps.device_id, gap_id, whole.start_ns, whole.end_ns
  FROM gaps
  JOIN whole
    ON whole.capture_id = gaps.capture_id
    AND whole.device_id IS NOT DISTINCT FROM gaps.device_id
),

pieces AS (
  SELECT
    gap.* EXCLUDE (start_ns, end_ns),
    greatest(gap.start_ns, covered.start_ns) AS from_ns,
    least(gap.end_ns, covered.end_ns) - from_ns AS duration_ns
  FROM gap_causes AS gap
  JOIN covered_gaps AS covered
    ON covered.capture_id = gap.capture_id
    AND covered.device_id IS NOT DISTINCT FROM gap.device_id
    AND covered.gap_id = gap.gap_id
),

explained AS (
  SELECT
    capture_id,
    device_id,
    cause,
    responsible,
    thread_id,
    sum(duration_ns)::BIGINT AS idle_ns,
    count(*) AS gaps,
    max(duration_ns) AS longest_ns,
    arg_max(from_ns, duration_ns) AS longest_start_ns
  FROM pieces
  WHERE duration_ns > 0
  GROUP BY ALL
),

totals AS (
  SELECT
    capture_id,
    device_id,
    string_agg(DISTINCT source, ' and ' ORDER BY source) AS source,
    bool_or(model_id IS NOT NULL) AS is_per_model,
    sum(idle_ns)::BIGINT AS total_ns
  FROM (FROM stepped UNION ALL BY NAME FROM whole)
  GROUP BY ALL
),

parts AS (
  FROM explained
  UNION ALL BY NAME
  SELECT capture_id, device_id, 'short gaps' AS cause, sum(idle_ns)::BIGINT AS idle_ns
  FROM (
    SELECT capture_id, device_id, total_ns AS idle_ns FROM totals
    UNION ALL
    SELECT capture_id, device_id, -idle_ns FROM explained
  )
  GROUP BY ALL
)

SELECT
  workload,
  run,
  parts.capture_id,
  rank,
  parts.device_id,
  source,
  if(cause = 'short gaps' AND is_per_model, 'short gaps or other models', cause) AS cause,
  responsible,
  thread_id,
  idle_ns,
  idle_ns / total_ns AS share,
  sum(idle_ns) OVER (PARTITION BY parts.capture_id, parts.device_id, cause) / total_ns
    AS cause_share,
  gaps,
  longest_ns,
  longest_start_ns
FROM parts
JOIN totals
  ON totals.capture_id = parts.capture_id
  AND totals.device_id IS NOT DISTINCT FROM parts.device_id
JOIN captures ON captures.capture_id = parts.capture_id
WHERE idle_ns > 0 AND NOT is_pruned
ORDER BY
  workload,
  run,
  gaps IS NULL,
  idle_ns DESC,
  rank,
  parts.capture_id,
  parts.device_id,
  cause,
  responsible,
  thread_id
