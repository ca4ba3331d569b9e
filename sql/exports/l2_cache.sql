-- msprof's l2_cache.csv.
-- One row per task whose use of the L2 cache was counted.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   Stream Id: The stream.
--   Task Id: The task.
--   Hit Rate: Hits per request; unknown on the 910B and 310B.
--   Victim Rate: Evictions per request.
--   Op Name: The op's name.
SELECT
  capture_id,
  l2_cache.device_id AS "Device_id",
  l2_cache.stream_id AS "Stream Id",
  l2_cache.task_id AS "Task Id",
  round(hit_rate, 6) AS "Hit Rate",
  round(victim_rate, 6) AS "Victim Rate",
  ops.name AS "Op Name"
FROM l2_cache
LEFT JOIN export_ops AS ops USING (capture_id, op_id)
WHERE getvariable('iteration_id') IS NULL OR ops.op_id IS NOT NULL
ORDER BY capture_id, l2_cache.device_id, record
