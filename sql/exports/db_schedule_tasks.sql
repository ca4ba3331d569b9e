-- COMMUNICATION_SCHEDULE_TASK_INFO in msprof's database.
-- One row per execution of an AI CPU kernel that issues a collective's tasks.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   name: The op's name.
--   globalTaskId: Its row in TASK.
--   taskType: What ran it.
--   opType: The operator's type.
SELECT capture_id, name, op_id AS globalTaskId, task_type AS taskType, op_type AS opType
FROM ops
ANTI JOIN collectives USING (capture_id, op_id)
WHERE ends_with(name, 'AicpuKernel')
