-- The ops that a report looks at, narrowed by --device, --model and --step.
-- One row per execution.
--
-- Columns:
--   *: The columns of ops.
SELECT * EXCLUDE (source, step)
FROM step_ops
WHERE getvariable('first_step') IS NOT NULL
UNION ALL
SELECT *
FROM ops
WHERE getvariable('first_step') IS NULL
  AND (getvariable('device') IS NULL OR device_id = getvariable('device'))
  AND getvariable('model') IS NULL
UNION ALL
SELECT *
FROM ops
SEMI JOIN chosen_models USING (capture_id, model_id)
WHERE getvariable('first_step') IS NULL
  AND (getvariable('device') IS NULL OR device_id = getvariable('device'))
  AND getvariable('model') IS NOT NULL
