-- The time of each kernel in each run, which `pipeline check` judges in kernel benchmarks.
-- One row per run, op name, shapes and data types.
--
-- Columns:
--   run: The run.
--   kernel: The op's name, with its input shapes and types if they are known.
--   op_type: The op type, or else the name.
--   is_communication: Whether it is a collective.
--   mean_ns: The mean duration of its launches after the first.
--   total_ns: The time of all its launches, the first counted like the others; NULL if they
--     are in steps, whose number may differ from run to run.
WITH named AS (
  SELECT
    *,
    coalesce(if(is_communication, op_type, name), op_type, name, 'unnamed') AS label
  FROM operators
)

SELECT
  run,
  concat_ws(' ', label, '[' || input_shapes || ']', input_dtypes) AS kernel,
  min(coalesce(op_type, label)) AS op_type,
  bool_or(is_communication) AS is_communication,
  sum(steady_ns) / sum(steady_count) AS mean_ns,
  (sum(usual_ns) FILTER (capture_id NOT IN (SELECT capture_id FROM step_times)))::BIGINT AS total_ns
FROM comparison_kernel_times
JOIN named USING (capture_id, operator_id)
JOIN captures USING (capture_id)
GROUP BY run, kernel
ORDER BY run, kernel
