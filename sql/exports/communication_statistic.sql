-- msprof's communication_statistic.csv.
-- One row per device and type of collective.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   OP Type: The collective.
--   Count: Executions.
--   Total Time(us): The sum of their durations.
--   Min Time(us): The shortest.
--   Avg Time(us): The mean.
--   Max Time(us): The longest.
--   Ratio(%): The share of the device's time in collectives.
WITH totals AS (
  SELECT
    capture_id,
    device_id,
    op_type,
    count(*) AS executions,
    sum(duration_ns)::BIGINT AS total_ns,
    min(duration_ns) AS min_ns,
    max(duration_ns) AS max_ns
  FROM collectives
  SEMI JOIN export_ops USING (capture_id, op_id)
  WHERE op_type IS NOT NULL
  GROUP BY ALL
)

SELECT
  capture_id,
  device_id AS "Device_id",
  op_type AS "OP Type",
  executions AS "Count",
  total_ns * 0.001 AS "Total Time(us)",
  min_ns * 0.001 AS "Min Time(us)",
  (total_ns / executions)::BIGINT * 0.001 AS "Avg Time(us)",
  max_ns * 0.001 AS "Max Time(us)",
  (100 * total_ns / nullif(sum(total_ns) OVER (PARTITION BY capture_id, device_id), 0))
    ::DECIMAL(18, 3) AS "Ratio(%)"
FROM totals
ORDER BY capture_id, total_ns DESC, op_type, device_id
