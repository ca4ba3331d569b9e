-- msprof's op_statistic.csv.
-- One row per device, op type and kind of core.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   Model Name: The model's name; in the file only with --model-id.
--   OP Type: The operator's type.
--   Core Type: What ran it.
--   Count: Executions.
--   Total Time(us): The sum of their durations.
--   Min Time(us): The shortest.
--   Avg Time(us): The mean.
--   Max Time(us): The longest.
--   Ratio(%): The share of the device's op time, ops of unknown type included.
WITH totals AS (
  SELECT
    capture_id,
    device_id,
    model,
    op_type,
    task_type,
    count(*) AS executions,
    -- Whole ticks are summed, as in msprof, so that no rounding to nanoseconds adds up.
    coalesce(
      sum(round(duration_ns / 1e9 * counter_hertz)) * 1e9 / min(counter_hertz),
      sum(duration_ns)
    )::BIGINT AS total_ns,
    min(duration_ns) AS min_ns,
    max(duration_ns) AS max_ns
  FROM export_ops
  LEFT JOIN devices USING (capture_id, device_id)
  WHERE task_type IS DISTINCT FROM 'COMMUNICATION'
  GROUP BY ALL
)

SELECT
  capture_id,
  device_id AS "Device_id",
  model AS "Model Name",
  op_type AS "OP Type",
  task_type AS "Core Type",
  executions AS "Count",
  total_ns * 0.001 AS "Total Time(us)",
  min_ns * 0.001 AS "Min Time(us)",
  (total_ns / executions)::BIGINT * 0.001 AS "Avg Time(us)",
  max_ns * 0.001 AS "Max Time(us)",
  (100 * total_ns / nullif(sum(total_ns) OVER (PARTITION BY capture_id, device_id), 0))
    ::DECIMAL(18, 3) AS "Ratio(%)"
FROM totals
QUALIFY op_type IS NOT NULL
ORDER BY capture_id, total_ns DESC, op_type, task_type, device_id
