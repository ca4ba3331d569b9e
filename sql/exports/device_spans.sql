-- The time that msprof splits into busy and free. Copies and events around the ops widen it.
-- One row per device that ran an op.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   start_ns: When its first op or other task began.
--   end_ns: When its last one ended.
--   compute_ns: Time in which a compute op ran.
--   communication_ns: Time in which a collective ran.
--   overlap_ns: Time in which both ran.
WITH other_tasks AS (
  SELECT capture_id, device_id, min(start_ns) AS first_ns, max(end_ns) AS last_ns
  FROM tasks
  WHERE coalesce(host_type, '') NOT IN (
    'KERNEL_AICORE', 'KERNEL_AIVEC', 'KERNEL_MIX_AIC', 'KERNEL_MIX_AIV', 'FFTS_PLUS',
    'PROFILING_ENABLE', 'PROFILING_DISABLE'
  )
  GROUP BY ALL
)

SELECT
  capture_id,
  device_id,
  least(start_ns, first_ns) AS start_ns,
  greatest(end_ns, last_ns) AS end_ns,
  compute_ns,
  communication_ns,
  overlap_ns
FROM device_times
LEFT JOIN other_tasks USING (capture_id, device_id)
