-- Stamps that were given a stream as slices of a trace, in the device's time.
-- One row per mark or range, and per replay of it.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   track: The stream.
--   name: The message.
--   category: stamp.
--   start_ns: When the stream reached it.
--   duration_ns: How long the stream took to reach its end.
--   is_instant: Whether it is a mark.
--   domain: The mstx domain.
SELECT
  capture_id,
  device_id,
  stream_id AS track,
  coalesce(message, '') AS name,
  'stamp' AS category,
  device_start_ns AS start_ns,
  device_end_ns - device_start_ns AS duration_ns,
  kind IN ('marker', 'marker_ex') AS is_instant,
  domain
FROM stamps
JOIN export_trace_windows USING (capture_id, device_id)
WHERE device_end_ns >= first_ns AND device_start_ns <= last_ns
