-- Stamps as slices of a trace, in the host's time.
-- One row per mark or range.
--
-- Columns:
--   capture_id: The capture.
--   device_id: NULL, which stands for the host.
--   track: The thread.
--   name: The message.
--   category: stamp.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   is_instant: Whether it is a mark.
--   domain: The mstx domain.
--   op_count: Ops under it.
SELECT
  capture_id,
  shown.device_id,
  thread_id AS track,
  coalesce(message, '') AS name,
  'stamp' AS category,
  start_ns,
  duration_ns,
  kind IN ('marker', 'marker_ex') AS is_instant,
  domain,
  op_count
FROM stamps
JOIN export_trace_windows AS shown USING (capture_id)
WHERE shown.device_id IS NULL AND replay = 1 AND end_ns >= first_ns AND start_ns <= last_ns
