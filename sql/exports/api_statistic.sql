-- msprof's api_statistic.csv.
-- One row per level and function, over all threads.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: host, or the device for which the table is repeated.
--   Level: The layer.
--   API Name: The function.
--   Time(us): The sum of the calls' durations, calls inside them included.
--   Count: Calls.
--   Avg(us): The mean.
--   Min(us): The shortest.
--   Max(us): The longest.
--   Variance: Of the population, in square microseconds.
WITH calls AS (
  SELECT capture_id, NULL::INTEGER AS window_device, level, name, duration_ns
  FROM api_calls
  WHERE getvariable('iteration_id') IS NULL
  UNION ALL
  SELECT capture_id, chosen.device_id, level, name, duration_ns
  FROM api_calls
  JOIN export_window AS chosen USING (capture_id)
  WHERE getvariable('iteration_id') IS NOT NULL
    AND api_calls.end_ns >= chosen.start_ns
    AND api_calls.start_ns <= chosen.end_ns
),

totals AS (
  SELECT
    capture_id,
    window_device,
    level,
    name,
    count(*) AS call_count,
    sum(duration_ns)::BIGINT AS total_ns,
    min(duration_ns) AS min_ns,
    max(duration_ns) AS max_ns,
    var_pop(duration_ns) AS variance
  FROM calls
  GROUP BY ALL
)

SELECT
  capture_id,
  hosts.label AS "Device_id",
  level AS "Level",
  name AS "API Name",
  total_ns * 0.001 AS "Time(us)",
  call_count AS "Count",
  (total_ns / call_count)::BIGINT * 0.001 AS "Avg(us)",
  min_ns * 0.001 AS "Min(us)",
  max_ns * 0.001 AS "Max(us)",
  (variance / 1e6)::DECIMAL(38, 3) AS "Variance"
FROM totals
JOIN export_hosts AS hosts USING (capture_id)
WHERE window_device IS NULL OR window_device = hosts.device_id
ORDER BY
  capture_id,
  hosts.device_id,
  name,
  CASE
    WHEN getvariable('is_native')
      THEN list_position(['runtime', 'communication', 'node', 'model', 'acl'], level)
  END,
  level
