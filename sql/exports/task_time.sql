-- msprof's task_time.csv.
-- One row per device task, and per copy that the scheduler timed.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: The device.
--   kernel_name: The kernel's binary name, which is not the op's name.
--   kernel_type: The op's task type, else the runtime's type for the task, else the device's.
--   stream_id: The stream.
--   task_id: The task.
--   task_time(us): How long it took.
--   task_start(us): When it began.
--   task_stop(us): When it ended.

-- As in msprof, a task with sub-tasks is shown as the first of them.
WITH first_parts AS (
  SELECT subtasks.*, whole.start_ns AS whole_start_ns
  FROM subtasks
  ASOF JOIN (FROM export_tasks WHERE host_type = 'FFTS_PLUS') AS whole
    USING (capture_id, device_id, stream_id, task_id, start_ns)
  WHERE context_id = 0 AND subtasks.start_ns <= whole.end_ns
),

shown AS (
  SELECT
    tasks.capture_id,
    tasks.device_id,
    tasks.kernel_name,
    tasks.stream_id,
    tasks.task_id,
    coalesce(part.task_type, tasks.task_type) AS task_type,
    coalesce(part.start_ns, tasks.start_ns) AS start_ns,
    coalesce(part.duration_ns, tasks.duration_ns) AS duration_ns
  FROM export_tasks AS tasks
  LEFT JOIN first_parts AS part
    ON part.capture_id = tasks.capture_id
    AND part.device_id = tasks.device_id
    AND part.stream_id = tasks.stream_id
    AND part.task_id = tasks.task_id
    AND part.whole_start_ns = tasks.start_ns
  UNION ALL
  SELECT capture_id, device_id, 'MemcopyAsync', stream_id, task_id, 'other', start_ns, duration_ns
  FROM memory_copies AS copies
  WHERE received_ns IS NOT NULL
    AND (
      getvariable('iteration_id') IS NULL
      OR EXISTS (
        FROM export_window AS chosen
        WHERE chosen.capture_id = copies.capture_id
          AND chosen.device_id = copies.device_id
          AND copies.end_ns >= chosen.start_ns
          AND copies.start_ns <= chosen.end_ns
      )
    )
)

SELECT
  capture_id,
  device_id AS "Device_id",
  kernel_name,
  task_type AS kernel_type,
  stream_id,
  task_id,
  duration_ns * 0.001 AS "task_time(us)",
  start_ns * 0.001 AS "task_start(us)",
  (start_ns + duration_ns) * 0.001 AS "task_stop(us)"
FROM (FROM shown ORDER BY start_ns, device_id, stream_id, task_id)
