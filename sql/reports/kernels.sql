-- How long each kernel takes for each shape, and which pipe bounds it.
-- One row per op type, shape and data type. --skip-first leaves out each one's first launch on
--     each device.
-- If empty: There are no kernels, or --skip-first left none.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   op_type: The op type. Level 0 records none, so there it is the op's name.
--   task_type: What ran it.
--   input_shapes: Dimensions joined by commas, tensors by semicolons; NULL if not recorded.
--   input_dtypes: The inputs' data types, joined by semicolons.
--   count: Executions.
--   total_ns: The sum of their durations.
--   min_ns: The shortest execution.
--   median_ns: The median; of an even count, the mean of the middle two.
--   max_ns: The longest execution.
--   bounding_pipe: The core and pipe that were busiest, such as aic mte2; NULL without counters.
--   pipe_ratio: The fraction of that core's cycles in which the pipe was busy, on average.
WITH described AS (
  SELECT
    capture_id,
    operator_id,
    workload,
    run,
    coalesce(op_type, operators.name) AS op_type,
    task_type,
    input_shapes,
    input_dtypes
  FROM operators
  JOIN captures USING (capture_id)
  WHERE NOT is_communication
),

-- A number stands for each kernel, since grouping a million rows by text is slow.
numbered AS MATERIALIZED (
  SELECT
    *,
    dense_rank() OVER (
      ORDER BY workload, run, op_type, task_type, input_shapes, input_dtypes
    ) AS kernel
  FROM described
),

first_launches AS (
  SELECT capture_id, arg_min(op_id, start_ns) AS op_id
  FROM ops
  JOIN numbered USING (capture_id, operator_id)
  WHERE getvariable('skip_first')
  GROUP BY capture_id, device_id, kernel
),

launches AS MATERIALIZED (
  SELECT capture_id, op_id, kernel, duration_ns
  FROM chosen_ops
  JOIN numbered USING (capture_id, operator_id)
  ANTI JOIN first_launches USING (capture_id, op_id)
),

times AS (
  SELECT
    kernel,
    count(*) AS count,
    sum(duration_ns)::BIGINT AS total_ns,
    min(duration_ns) AS min_ns,
    round(median(duration_ns))::BIGINT AS median_ns,
    max(duration_ns) AS max_ns
  FROM launches
  GROUP BY kernel
),

ratios AS (
  SELECT
    kernel,
    core,
    avg(vec_ratio) AS vec,
    avg(mac_ratio) AS mac,
    avg(scalar_ratio) AS scalar,
    avg(mte1_ratio) AS mte1,
    avg(mte2_ratio) AS mte2,
    avg(mte3_ratio) AS mte3,
    avg(fixpipe_ratio) AS fixpipe
  FROM counters
  JOIN launches USING (capture_id, op_id)
  GROUP BY kernel, core
),

bounds AS (
  SELECT
    kernel,
    arg_max(core || ' ' || pipe, (ratio, core, pipe)) AS bounding_pipe,
    max(ratio) AS pipe_ratio
  FROM ratios
  UNPIVOT (ratio FOR pipe IN (vec, mac, scalar, mte1, mte2, mte3, fixpipe))
  WHERE ratio > 0
  GROUP BY kernel
)

SELECT * EXCLUDE (kernel)
FROM (SELECT DISTINCT * EXCLUDE (capture_id, operator_id) FROM numbered)
JOIN times USING (kernel)
LEFT JOIN bounds USING (kernel)
ORDER BY workload, run, total_ns DESC, kernel
