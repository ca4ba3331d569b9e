-- The steps of every source, narrowed by --device, --model and --step.
-- One row per step.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   rank: The capture's rank in its job.
--   model: The model's name.
--   gap_ns: From the end of the previous step of its source and model.
--   *: The columns of steps.
WITH spaced AS (
  SELECT
    *,
    start_ns - lag(end_ns) OVER (
      PARTITION BY capture_id, device_id, source, model_id ORDER BY step
    ) AS gap_ns
  FROM steps
)

SELECT
  captures.workload,
  captures.run,
  captures.rank,
  models.name AS model,
  spaced.*
FROM spaced
JOIN captures USING (capture_id)
LEFT JOIN models
  ON models.capture_id = spaced.capture_id
  AND models.device_id IS NOT DISTINCT FROM spaced.device_id
  AND models.model_id = spaced.model_id
WHERE (getvariable('device') IS NULL OR spaced.device_id = getvariable('device'))
  AND (
    getvariable('model') IS NULL
    OR getvariable('model')::VARCHAR IN (spaced.model_id::VARCHAR, models.name)
  )
  AND (
    getvariable('first_step') IS NULL
    OR step BETWEEN getvariable('first_step') AND getvariable('last_step')
  )
