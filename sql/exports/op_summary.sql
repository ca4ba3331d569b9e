-- msprof's op_summary.csv, and under other headers torch_npu's kernel_details.csv.
-- One row per execution of an operator, in a session of one capture.
--
-- Columns:
--   capture_id: The capture; not in the file.
--   op_id: The execution; not in the file.
--   operator_id: What ran; not in the file.
--   Step Id: The step in which it starts, or empty; only in kernel_details.csv.
--   Device_id: The device.
--   Model Name: The model's name; in the file only with --model-id.
--   Model ID: The model, or 4294967295.
--   Task ID: The task; unknown for a collective.
--   Stream ID: The stream; unknown for a collective.
--   Infer ID: The iteration; in the file only with --model-id.
--   Op Name: The op's name.
--   OP Type: The operator's type.
--   OP State: static or dynamic.
--   Task Type: What ran it.
--   Task Start Time(us): When it began.
--   Task Duration(us): How long it took.
--   Task Wait Time(us): The gap since the row above ended, on whatever stream.
--   Block Num: Blocks on the main kind of core; 0 if unknown.
--   Mix Block Num: Blocks on the other kind; 0 if unknown.
--   HF32 Eligible: YES or NO.
--   Input Shapes: In double quotes.
--   Input Data Types: Joined by semicolons.
--   Input Formats: Joined by semicolons.
--   Output Shapes: In double quotes.
--   Output Data Types: Joined by semicolons.
--   Output Formats: Joined by semicolons.
--   Context ID: The sub-task that times it.
--   cube_utilization: The percentage of all cube cores' cycles in its duration that it took.
--   rounded_core_us: aic_core_ns as msprof rounds it on chips with one kind of core.
--   *: The columns of export_counters, from which those of the file are made.
WITH counted AS (
  SELECT *
  FROM export_counters
  JOIN (
    SELECT capture_id, max(cube_cores) AS cube_cores, max(counter_hertz) AS hertz
    FROM devices
    GROUP BY ALL
  ) USING (capture_id)
),

stepped AS (
  SELECT step_ops.capture_id, op_id, step_id
  FROM step_ops
  JOIN export_steps AS steps
    ON steps.capture_id = step_ops.capture_id
    AND steps.device_id IS NOT DISTINCT FROM step_ops.device_id
    AND steps.step = step_ops.step
    AND (steps.model_id IS NULL OR steps.model_id = step_ops.model_id)
),

in_order AS (
  SELECT
    ops.* EXCLUDE (
      op_type, op_state, task_type, input_shapes, input_dtypes, input_formats,
      output_shapes, output_dtypes, output_formats
    ),
    spelled.* EXCLUDE (capture_id, operator_id, name, block_count, mix_block_count),
    collectives.op_id IS NOT NULL AS is_collective,
    step_id,
    counted.* EXCLUDE (capture_id, op_id),
    -- msprof's Python writer takes whole ticks here, and its C++ writer whole nanoseconds.
    CASE
      WHEN getvariable('is_native') THEN ops.duration_ns
      ELSE round(ops.duration_ns / 1e9 * hertz) * 1e9 / hertz
    END AS occupied_ns
  FROM export_ops AS ops
  JOIN export_operators AS spelled USING (capture_id, operator_id)
  LEFT JOIN collectives USING (capture_id, op_id)
  LEFT JOIN stepped USING (capture_id, op_id)
  LEFT JOIN counted USING (capture_id, op_id)
  ORDER BY ops.device_id, ops.start_ns, op_id
)

SELECT
  capture_id,
  op_id,
  operator_id,
  coalesce(step_id::VARCHAR, '') AS "Step Id",
  device_id AS "Device_id",
  model AS "Model Name",
  coalesce(model_id, 4294967295) AS "Model ID",
  CASE WHEN NOT is_collective THEN task_id END AS "Task ID",
  CASE WHEN NOT is_collective THEN stream_id END AS "Stream ID",
  getvariable('iteration_id')::BIGINT AS "Infer ID",
  name AS "Op Name",
  op_type AS "OP Type",
  op_state AS "OP State",
  task_type AS "Task Type",
  start_ns * 0.001 AS "Task Start Time(us)",
  duration_ns * 0.001 AS "Task Duration(us)",
  -- The rows are in order already, so this window streams.
  greatest(start_ns - lag(start_ns + duration_ns) OVER (), 0) * 0.001 AS "Task Wait Time(us)",
  coalesce(block_count, 0) AS "Block Num",
  CASE WHEN NOT is_collective THEN coalesce(mix_block_count, 0) END AS "Mix Block Num",
  hf32 AS "HF32 Eligible",
  input_shapes AS "Input Shapes",
  input_dtypes AS "Input Data Types",
  input_formats AS "Input Formats",
  output_shapes AS "Output Shapes",
  output_dtypes AS "Output Data Types",
  output_formats AS "Output Formats",
  context_id AS "Context ID",
  CASE
    WHEN NOT is_on_aic OR (is_on_aic AND occupied_ns = 0) THEN 0
    ELSE 1e5 * aic_cycles / nullif(aic_core_mhz::DOUBLE * cube_cores * occupied_ns, 0)
  END AS cube_utilization,
  printf(
    '%.2f',
    aic_cycles / nullif(aic_core_mhz::DOUBLE, 0) / nullif(block_count, 0)
    * ceil(block_count / nullif(cube_cores, 0))
  )::DOUBLE AS rounded_core_us,
  COLUMNS('^(is_on_)?ai[cv]')
FROM in_order
