-- msprof's msprof_tx.csv.
-- One row per mark or range, and per replay of it on a device.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device if the stamp was given a stream, or else host.
--   pid: The process.
--   tid: The thread.
--   category: The category of an aclprof stamp.
--   event_type: marker, push/pop, start/end or marker_ex.
--   payload_type: The payload type of an aclprof stamp.
--   payload_value: The payload of an aclprof stamp.
--   Start_time(us): When it began on the host.
--   End_time(us): When it ended on the host.
--   message_type: 0 for an aclprof stamp; CANN never sets it.
--   message: The user's text.
--   domain: The mstx domain, or invalid for a stamp that could have one and has none.
--   Device Start_time(us): When the stream reached its start.
--   Device End_time(us): When the stream reached its end.
SELECT
  capture_id,
  coalesce(device_id::VARCHAR, 'host') AS "Device_id",
  process_id AS pid,
  thread_id AS tid,
  category,
  kind AS event_type,
  payload_type,
  payload_value,
  start_ns * 0.001 AS "Start_time(us)",
  end_ns * 0.001 AS "End_time(us)",
  CASE WHEN mark_id IS NULL THEN 0 END AS message_type,
  message,
  CASE WHEN mark_id IS NOT NULL THEN coalesce(domain, 'invalid') END AS domain,
  device_start_ns * 0.001 AS "Device Start_time(us)",
  device_end_ns * 0.001 AS "Device End_time(us)"
FROM stamps
ORDER BY capture_id, start_ns, stamp_id, replay
