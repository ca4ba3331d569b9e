-- Which ops take the time.
-- One row per op name; a collective's executions share one name.
-- If empty: There are no ops.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   name: The op's name.
--   op_type: Its type; NULL at level 0.
--   task_type: What ran it.
--   count: Executions.
--   total_ns: The sum of their durations.
--   share: That sum as a fraction of all op time.
--   min_ns: The shortest execution.
--   p50_ns: The median. Percentiles are executions that really ran.
--   p90_ns: The 90th percentile.
--   p99_ns: The 99th percentile.
--   max_ns: The longest execution.
SELECT
  workload,
  run,
  operators.name,
  operators.op_type,
  operators.task_type,
  count(*) AS count,
  sum(duration_ns)::BIGINT AS total_ns,
  total_ns / nullif(sum(total_ns) OVER (PARTITION BY workload, run), 0) AS share,
  min(duration_ns) AS min_ns,
  quantile_disc(duration_ns, [0.5, 0.9, 0.99])[1] AS p50_ns,
  quantile_disc(duration_ns, [0.5, 0.9, 0.99])[2] AS p90_ns,
  quantile_disc(duration_ns, [0.5, 0.9, 0.99])[3] AS p99_ns,
  max(duration_ns) AS max_ns
FROM chosen_ops
JOIN operators USING (capture_id, operator_id)
JOIN captures USING (capture_id)
GROUP BY workload, run, operators.name, operators.op_type, operators.task_type
ORDER BY workload, run, total_ns DESC, operators.name
