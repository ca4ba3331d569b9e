-- torch_npu's kernel_details.csv for a capture with steps.
-- One row per execution of an operator.
--
-- Columns:
--   Step Id: The step in which it starts, or empty.
--   *: The columns of export_kernel_details.
WITH numbered AS (
  SELECT step_ops.capture_id, op_id, step_id
  FROM step_ops
  JOIN export_steps AS steps
    ON steps.capture_id = step_ops.capture_id
    AND steps.device_id IS NOT DISTINCT FROM step_ops.device_id
    AND steps.step = step_ops.step
    AND (steps.model_id IS NULL OR steps.model_id = step_ops.model_id)
)

SELECT coalesce(step_id::VARCHAR, '') AS "Step Id", kernels.*
FROM export_kernel_details AS kernels
LEFT JOIN numbered USING (capture_id, op_id)
ORDER BY capture_id, "Device_id", "Start Time(us)", op_id
