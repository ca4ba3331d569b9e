-- What ran on the streams as slices of a trace.
-- One row per op other than a collective, and per task that is no op.
--
-- Columns:
--   capture_id: The capture.
--   device_id: The device; 0 if the input names none.
--   track: The stream.
--   name: The op's name, or else the task's kernel or type.
--   category: op or task.
--   start_ns: When it began.
--   duration_ns: How long it took.
--   launch_thread_id: Where the arrow to an op begins.
--   launch_ns: When it begins.
--   task_id: The task.
--   op_type: The operator's type.
--   task_type: What ran it.
--   input_shapes: Dimensions joined by commas, tensors by semicolons.
--   input_dtypes: The inputs' data types.
--   output_shapes: As input_shapes.
SELECT
  capture_id,
  coalesce(device_id, 0) AS device_id,
  stream_id AS track,
  coalesce(name, op_type, 'op') AS name,
  'op' AS category,
  start_ns,
  duration_ns,
  launch_thread_id,
  launch_ns,
  task_id,
  op_type,
  task_type,
  input_shapes,
  input_dtypes,
  output_shapes
FROM chosen_ops
ANTI JOIN collectives USING (capture_id, op_id)
UNION ALL BY NAME
SELECT
  capture_id,
  device_id,
  stream_id AS track,
  coalesce(kernel_name, host_type, task_type, 'task') AS name,
  'task' AS category,
  start_ns,
  duration_ns,
  task_id,
  task_type
FROM tasks
JOIN export_trace_windows USING (capture_id, device_id)
WHERE op_id IS NULL
  AND end_ns >= first_ns
  AND start_ns <= last_ns
  AND (
    getvariable('model') IS NULL
    OR (capture_id, model_id) IN (SELECT (capture_id, model_id) FROM chosen_models)
  )
