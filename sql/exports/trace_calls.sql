-- The host's calls as slices of a trace.
-- One row per call.
--
-- Columns:
--   capture_id: The capture.
--   device_id: NULL, which stands for the host.
--   track: The thread.
--   name: The function.
--   category: Its level.
--   start_ns: When it began.
--   duration_ns: How long it took.
SELECT
  capture_id,
  device_id,
  thread_id AS track,
  name,
  level AS category,
  start_ns,
  duration_ns
FROM api_calls
JOIN export_trace_windows USING (capture_id)
WHERE device_id IS NULL AND end_ns >= first_ns AND start_ns <= last_ns
