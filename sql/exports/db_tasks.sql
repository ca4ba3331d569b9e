-- TASK in msprof's database.
-- One row per task or sub-task, and per time that a stream passed a stamp.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   startNs: When it began.
--   endNs: When it ended.
--   deviceId: The device; 0 if the input names none.
--   connectionId: The call that launched it, or the stamp that it times, or -1.
--   globalTaskId: The execution's number; the other tables refer to it.
--   globalPid: The process.
--   taskType: The runtime's type for it, or else the device's; MsTx for a stamp.
--   contextId: The sub-task's number, or 4294967295.
--   streamId: The stream.
--   taskId: The task.
--   modelId: The model, or 4294967295.
WITH others AS (
  SELECT
    * EXCLUDE (op_id, task_type),
    NULL::INTEGER AS context_id,
    coalesce(nullif(host_type, 'FFTS_PLUS'), task_type) AS type
  FROM tasks
  WHERE op_id IS NULL
  UNION ALL BY NAME
  SELECT * RENAME (task_type AS type)
  FROM subtasks
  ANTI JOIN ops USING (capture_id, device_id, stream_id, task_id, context_id, start_ns)
),

of_collectives AS (
  SELECT own.*, ops.call_id, ops.model_id, coalesce(others.type, own.name) AS type
  FROM export_numbered_communication_tasks AS own
  JOIN ops USING (capture_id, op_id)
  LEFT JOIN others
    ON (others.capture_id, others.device_id, others.stream_id, others.task_id, others.start_ns)
    = (own.capture_id, own.device_id, own.stream_id, own.task_id, own.start_ns)
    AND others.context_id IS NOT DISTINCT FROM own.context_id
),

unnumbered AS (
  SELECT others.*
  FROM others
  ANTI JOIN communication_tasks AS own
    ON (others.capture_id, others.device_id, others.stream_id, others.task_id, others.start_ns)
    = (own.capture_id, own.device_id, own.stream_id, own.task_id, own.start_ns)
    AND others.context_id IS NOT DISTINCT FROM own.context_id
  UNION ALL BY NAME
  SELECT
    capture_id,
    device_id,
    stream_id,
    device_start_ns AS start_ns,
    device_end_ns AS end_ns,
    4000000000 + stamp_id AS call_id,
    'MsTx' AS type
  FROM stamps
  WHERE device_start_ns IS NOT NULL
),

numbered AS (
  SELECT
    ops.*,
    op_id AS global_task_id,
    coalesce(nullif(host_type, 'FFTS_PLUS'), ops.task_type) AS type
  FROM ops
  LEFT JOIN tasks USING (capture_id, op_id)
  ANTI JOIN collectives USING (capture_id, op_id)
  UNION ALL BY NAME
  SELECT * FROM of_collectives
  UNION ALL BY NAME
  SELECT
    *,
    (SELECT sum(op_count)::BIGINT - 1 FROM captures)
    + (SELECT count(*) FROM communication_tasks)
    + row_number() OVER (ORDER BY start_ns, stream_id) AS global_task_id
  FROM unnumbered
)

SELECT
  capture_id,
  numbered.start_ns AS startNs,
  numbered.end_ns AS endNs,
  coalesce(device_id, 0) AS deviceId,
  coalesce(call_id, -1) AS connectionId,
  global_task_id AS globalTaskId,
  coalesce(process_id, 0) AS globalPid,
  type AS taskType,
  coalesce(context_id, 4294967295) AS contextId,
  stream_id AS streamId,
  coalesce(task_id, 0) AS taskId,
  coalesce(model_id, 4294967295) AS modelId
FROM numbered
JOIN captures USING (capture_id)
