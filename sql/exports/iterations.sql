-- The steps that msprof knows: those that the device's step trace or a subscription dump marks.
-- One row per iteration.
--
-- Columns:
--   model: The model's name.
--   iteration_id: From 1 within the model; for a framework's step, the number that it gave.
--   *: The columns of steps.
SELECT
  steps.*,
  models.name AS model,
  CASE WHEN source = 'framework' THEN try_cast(label AS BIGINT) ELSE step END AS iteration_id
FROM steps
LEFT JOIN models
  ON models.capture_id = steps.capture_id
  AND models.device_id IS NOT DISTINCT FROM steps.device_id
  AND models.model_id = steps.model_id
-- A label such as ProfilerStep#3 comes from the framework's own files, which msprof does not read.
WHERE source IN ('model', 'user', 'framework') AND iteration_id IS NOT NULL
