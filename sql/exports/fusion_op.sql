-- msprof's fusion_op.csv.
-- One row per fused op.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   Device_id: host, or the device for which the table is repeated.
--   Model Name: The model's name.
--   Model ID: The model.
--   Fusion Op: The fused op's name.
--   Original Ops: The ops that it replaces, joined by semicolons.
--   Memory Input(KB): The size of its inputs, in KiB.
--   Memory Output(KB): The size of its outputs.
--   Memory Weight(KB): The size of its weights.
--   Memory Workspace(KB): The size of its workspace.
--   Memory Total(KB): All its memory.
WITH model_names AS (
  SELECT capture_id, model_id, min(name) AS model
  FROM models
  GROUP BY ALL
)

SELECT
  capture_id,
  hosts.label AS "Device_id",
  model AS "Model Name",
  coalesce(model_id, 4294967295) AS "Model ID",
  name AS "Fusion Op",
  original_ops AS "Original Ops",
  round(input_bytes / 1024, 3) AS "Memory Input(KB)",
  round(output_bytes / 1024, 3) AS "Memory Output(KB)",
  round(weight_bytes / 1024, 3) AS "Memory Weight(KB)",
  round(workspace_bytes / 1024, 3) AS "Memory Workspace(KB)",
  round(total_bytes / 1024, 3) AS "Memory Total(KB)"
FROM fusions
LEFT JOIN model_names USING (capture_id, model_id)
JOIN export_hosts AS hosts USING (capture_id)
ORDER BY capture_id, hosts.device_id, fusion_id
