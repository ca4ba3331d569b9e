-- Collectives as slices of a trace, with their tasks below them.
-- One row per collective, and per task of one.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device.
--   track: The stream.
--   name: The collective's name, or what the task does.
--   category: collective or collective_task.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   launch_thread_id: Where the arrow to a collective begins.
--   launch_ns: When it begins.
--   size_bytes: The size of the elements, or the bytes that the task moved.
--   data_type: The type of the elements.
--   group_name: The communication group.
--   algorithm: The algorithm's phases.
--   remote_rank: The task's peer.
--   link_type: The task's link.
WITH chosen AS (
  SELECT collectives.*, stream_id, launch_thread_id, launch_ns
  FROM collectives
  JOIN chosen_ops USING (capture_id, op_id)
)

SELECT
  capture_id,
  device_id,
  stream_id AS track,
  coalesce(name, 'collective') AS name,
  'collective' AS category,
  start_ns,
  duration_ns,
  launch_thread_id,
  launch_ns,
  size_bytes,
  data_type,
  group_name,
  algorithm
FROM chosen
UNION ALL BY NAME
SELECT
  capture_id,
  device_id,
  stream_id AS track,
  coalesce(name, 'task') AS name,
  'collective_task' AS category,
  start_ns,
  duration_ns,
  size_bytes,
  data_type,
  remote_rank,
  link_type
FROM communication_tasks
SEMI JOIN chosen USING (capture_id, op_id)
