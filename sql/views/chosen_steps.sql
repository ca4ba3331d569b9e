-- The steps that a report uses: those of --steps-from, or else of each device's best source.
-- One row per step.
--
-- Columns:
--   *: The columns of narrowed_steps.
SELECT *
FROM narrowed_steps
WHERE CASE
  WHEN getvariable('step_source') IS NOT NULL
    THEN source = getvariable('step_source')
  -- Only a model's own steps are left by then, and they need not be the best.
  WHEN getvariable('model') IS NOT NULL THEN true
  ELSE is_best
END
