-- The time of each kernel in each run, which is what `pipeline check` judges where steps are lacking.
-- One row per run, op name and shapes.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   kernel: The op's name, with its input shapes and types if they are known.
--   mean_ns: The mean duration of its launches after the first.
SELECT
  workload,
  run,
  concat_ws(
    ' ', coalesce(operators.name, op_type, 'unnamed'), '[' || input_shapes || ']', input_dtypes
  ) AS kernel,
  sum(steady_ns) / sum(steady_count) AS mean_ns
FROM comparison_kernel_times
JOIN operators USING (capture_id, operator_id)
JOIN captures USING (capture_id)
-- A collective is timed by the slowest rank's arrival, not by its own work.
WHERE NOT is_communication
GROUP BY ALL
