-- The tasks that the CSV files cover: all, or those of --model-id and --iteration-id.
-- One row per device task.
--
-- Columns:
--   *: The columns of tasks.
SELECT *
FROM tasks
WHERE getvariable('iteration_id') IS NULL
UNION ALL
SELECT tasks.*
FROM tasks
JOIN export_window AS chosen USING (capture_id, device_id)
WHERE getvariable('iteration_id') IS NOT NULL
  AND (chosen.model_id IS NULL OR chosen.model_id = tasks.model_id)
  AND tasks.start_ns > chosen.start_ns
  -- A model's tasks that are over before the iteration begins belong to its load.
  AND tasks.end_ns >= if(chosen.model_id IS NULL, chosen.start_ns, chosen.own_start_ns)
  AND tasks.start_ns <= chosen.end_ns
