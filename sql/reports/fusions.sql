-- Which ops the graph compiler fused, and what each fused op takes in time and memory.
-- One row per model and fused op.
-- If empty: No model reported fusions. Only graphs have them, and they report them as they load.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   model: The model's name, or else its id.
--   name: The fused op.
--   original_op_count: How many ops it replaces.
--   count: Its executions.
--   total_ns: The sum of their durations.
--   input_bytes: The size of its inputs.
--   output_bytes: The size of its outputs.
--   weight_bytes: The size of its weights.
--   workspace_bytes: The size of its workspace.
--   total_bytes: All its memory.
--   original_ops: The ops that it replaces, joined by semicolons.
WITH per_operator AS (
  SELECT capture_id, model_id, operator_id, count(*) AS runs, sum(duration_ns) AS time_ns
  FROM chosen_ops
  WHERE capture_id IN (SELECT capture_id FROM fusions)
  GROUP BY ALL
),

per_name AS (
  SELECT capture_id, model_id, name, sum(runs) AS runs, sum(time_ns) AS time_ns
  FROM per_operator
  JOIN operators USING (capture_id, operator_id)
  GROUP BY ALL
),

-- A model that is loaded again reports its fusions again.
latest AS (
  SELECT DISTINCT ON (capture_id, model_id, name) *
  FROM fusions
  ORDER BY fusion_id DESC
),

loaded AS (
  SELECT capture_id, model_id, max(name) AS model_name
  FROM models
  WHERE getvariable('device') IS NULL OR device_id = getvariable('device')
  GROUP BY ALL
),

chosen AS (
  SELECT latest.*, coalesce(model_name, model_id::VARCHAR) AS model
  FROM latest
  LEFT JOIN loaded USING (capture_id, model_id)
  WHERE (getvariable('device') IS NULL OR loaded.model_id IS NOT NULL)
    AND (
      getvariable('model') IS NULL
      OR getvariable('model')::VARCHAR IN (model_id::VARCHAR, model_name)
    )
)

SELECT
  workload,
  run,
  model,
  chosen.name,
  original_op_count,
  coalesce(sum(runs), 0)::BIGINT AS count,
  coalesce(sum(time_ns), 0)::BIGINT AS total_ns,
  input_bytes,
  output_bytes,
  weight_bytes,
  workspace_bytes,
  total_bytes,
  original_ops
FROM chosen
JOIN captures USING (capture_id)
LEFT JOIN per_name
  ON per_name.capture_id = chosen.capture_id
  AND per_name.name = chosen.name
  AND per_name.model_id IS NOT DISTINCT FROM chosen.model_id
GROUP BY ALL
ORDER BY workload, run, total_ns DESC, model, chosen.name
