-- Which host calls take the time, with and without the calls inside them.
-- One row per level and name. --model and --step keep the calls that began during those steps.
-- If empty: No host calls were recorded.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   level: The layer that reported the call.
--   name: The function.
--   count: Calls.
--   total_ns: The sum of their durations, which counts nested calls again.
--   self_ns: The same less the time in nested calls; this adds up.
--   self_share: self_ns as a fraction of that of all calls.
--   min_ns: The shortest call.
--   mean_ns: The mean.
--   max_ns: The longest call.
WITH calls AS (
  SELECT *
  FROM api_calls
  WHERE getvariable('first_step') IS NULL AND getvariable('model') IS NULL
  UNION ALL
  -- A range of steps is one period or a few, for which this is far quicker than sorting the calls.
  SELECT api_calls.*
  FROM api_calls
  JOIN chosen_periods USING (capture_id)
  WHERE getvariable('first_step') IS NOT NULL
    AND getvariable('model') IS NULL
    AND api_calls.start_ns >= chosen_periods.start_ns
    AND api_calls.start_ns < chosen_periods.end_ns
  UNION ALL
  SELECT api_calls.*
  FROM api_calls
  ASOF JOIN chosen_periods USING (capture_id, start_ns)
  WHERE getvariable('model') IS NOT NULL AND api_calls.start_ns < chosen_periods.end_ns
),

per_capture AS (
  SELECT
    capture_id,
    level,
    name,
    count(*) AS calls,
    sum(duration_ns) AS inclusive_ns,
    sum(self_ns) AS exclusive_ns,
    min(duration_ns) AS shortest_ns,
    max(duration_ns) AS longest_ns
  FROM calls
  GROUP BY ALL
)

SELECT
  workload,
  run,
  per_capture.level,
  per_capture.name,
  sum(calls)::BIGINT AS count,
  sum(inclusive_ns)::BIGINT AS total_ns,
  sum(exclusive_ns)::BIGINT AS self_ns,
  self_ns / nullif(sum(self_ns) OVER (PARTITION BY workload, run), 0) AS self_share,
  min(shortest_ns) AS min_ns,
  round(total_ns / count)::BIGINT AS mean_ns,
  max(longest_ns) AS max_ns
FROM per_capture
JOIN captures USING (capture_id)
WHERE getvariable('device') IS NULL
  OR capture_id IN (SELECT capture_id FROM devices WHERE device_id = getvariable('device'))
GROUP BY workload, run, per_capture.level, per_capture.name
ORDER BY workload, run, self_ns DESC, per_capture.name
