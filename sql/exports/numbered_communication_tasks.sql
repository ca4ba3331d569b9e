-- The tasks of collectives, numbered on from the ops.
-- One row per task or sub-task of a collective.
--
-- Columns:
--   global_task_id: Its number in msprof's database.
--   *: The columns of communication_tasks.
SELECT
  own.*,
  op_count - 1 + row_number() OVER (
    PARTITION BY capture_id ORDER BY op_id, own.start_ns, stream_id, task_id, context_id
  ) AS global_task_id
FROM communication_tasks AS own
JOIN captures USING (capture_id)
