-- The tasks that set a replay of a graph off.
-- One row per replay.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   model_id: The graph; NULL for an ACL graph, whose launch does not say.
--   start_ns: When the device reached the task.
--   launch_ns: When the host submitted it.
--   launch_thread_id: The host thread that did.
SELECT
  capture_id,
  device_id,
  tasks.model_id,
  tasks.start_ns,
  launch_ns,
  thread_id AS launch_thread_id
FROM tasks
LEFT JOIN api_calls USING (capture_id, call_id)
WHERE host_type = 'MODEL_EXECUTE'
