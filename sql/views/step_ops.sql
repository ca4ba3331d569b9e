-- Ops with the step, of those that reports use, in which they start.
-- One row per execution that lies in a step.
--
-- Columns:
--   source: The source of the step.
--   step: The step.
--   *: The columns of ops.
WITH keyed_steps AS (
  SELECT
    capture_id,
    coalesce(device_id, -1) AS device,
    coalesce(model_id, -1) AS model,
    source,
    step,
    start_ns,
    end_ns
  FROM chosen_steps
),

-- A model's step holds only that model's ops; any other step holds all.
scopes AS (
  SELECT
    capture_id,
    device,
    bool_or(model >= 0) AS is_per_model,
    min(start_ns) AS first_ns,
    max(end_ns) AS last_ns
  FROM keyed_steps
  GROUP BY capture_id, device
),

keyed_ops AS (
  SELECT
    ops.*,
    scopes.device,
    CASE WHEN is_per_model THEN ops.model_id ELSE -1 END AS model
  FROM ops
  JOIN scopes
    ON scopes.capture_id = ops.capture_id
    AND scopes.device = coalesce(ops.device_id, -1)
    AND ops.start_ns BETWEEN first_ns AND last_ns
)

SELECT keyed_steps.source, keyed_steps.step, keyed_ops.* EXCLUDE (device, model)
FROM keyed_ops
ASOF JOIN keyed_steps USING (capture_id, device, model, start_ns)
WHERE keyed_ops.start_ns < keyed_steps.end_ns
