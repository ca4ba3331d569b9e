-- msprof's task_time.csv for the 310, which is another table than on later chips.
-- One row per task that is an op, over all its executions.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   Time(%): The share of the device's op time.
--   Time(us): The sum of the durations.
--   Count: Executions.
--   Avg(us): The mean.
--   Min(us): The shortest.
--   Max(us): The longest.
--   Waiting(us): Unknown, since only a task's start and end are stored.
--   Running(us): The same as Time(us).
--   Pending(us): Unknown, as Waiting(us).
--   Type: The kind of kernel.
--   API: Empty.
--   Task ID: The task.
--   Op Name: The op's name.
--   Stream ID: The stream.
WITH totals AS (
  SELECT
    capture_id,
    device_id,
    stream_id,
    task_id,
    name,
    task_type,
    count(*) AS executions,
    sum(duration_ns)::BIGINT AS total_ns,
    min(duration_ns) AS min_ns,
    max(duration_ns) AS max_ns
  FROM export_ops
  GROUP BY ALL
)

SELECT
  capture_id,
  device_id AS "Device_id",
  (100 * total_ns / nullif(sum(total_ns) OVER (PARTITION BY capture_id, device_id), 0))
    ::DECIMAL(18, 3) AS "Time(%)",
  total_ns * 0.001 AS "Time(us)",
  executions AS "Count",
  (total_ns / executions)::BIGINT * 0.001 AS "Avg(us)",
  min_ns * 0.001 AS "Min(us)",
  max_ns * 0.001 AS "Max(us)",
  NULL::DOUBLE AS "Waiting(us)",
  total_ns * 0.001 AS "Running(us)",
  NULL::DOUBLE AS "Pending(us)",
  if(task_type = 'AI_CPU', 'kernel AI cpu task', 'kernel AI core task') AS "Type",
  '' AS "API",
  task_id AS "Task ID",
  name AS "Op Name",
  stream_id AS "Stream ID"
FROM totals
ORDER BY capture_id, device_id, total_ns DESC, stream_id, task_id
