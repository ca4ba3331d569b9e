-- The ops that the CSV files cover: all, or those of --model-id and --iteration-id.
-- One row per execution.
--
-- Columns:
--   model: The model's name, if an iteration was chosen.
--   *: The columns of ops.
SELECT *, NULL::VARCHAR AS model
FROM ops
WHERE getvariable('iteration_id') IS NULL
UNION ALL
SELECT ops.*, chosen.model
FROM ops
JOIN export_window AS chosen
  ON chosen.capture_id = ops.capture_id
  AND chosen.device_id IS NOT DISTINCT FROM ops.device_id
WHERE getvariable('iteration_id') IS NOT NULL
  AND (chosen.model_id IS NULL OR chosen.model_id = ops.model_id)
  AND ops.start_ns >= chosen.start_ns
  AND ops.start_ns <= chosen.end_ns
