-- How long each model takes to load and to run.
-- One row per model on a device; a device without models has one row for its steps.
-- If empty: There are no models and no steps.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture_id: The capture.
--   rank: The capture's rank in its job.
--   device_id: The device.
--   source: What marks the executions.
--   model_id: The model.
--   name: The model's name.
--   load_ns: How long the host took to load it.
--   executions: Its steps.
--   min_ns: The shortest step.
--   p50_ns: The median step. Percentiles are steps that really ran.
--   p90_ns: The 90th percentile.
--   p99_ns: The 99th percentile.
--   max_ns: The longest step.
--   op_count: Ops in all those steps.
--   op_time_ns: The sum of their durations.
--   heaviest_op_type: The op type with the most time; at level 0, the op name.
WITH executions AS (
  SELECT *
  FROM narrowed_steps
  WHERE model_id IS NOT NULL AND coalesce(source = getvariable('step_source'), true)
  UNION ALL
  SELECT *
  FROM chosen_steps
  WHERE model_id IS NULL
    AND (
      getvariable('step_source') IS NOT NULL
      OR NOT EXISTS (
        FROM steps
        WHERE steps.capture_id = chosen_steps.capture_id
          AND steps.device_id IS NOT DISTINCT FROM chosen_steps.device_id
          AND steps.model_id IS NOT NULL
      )
    )
),

timings AS (
  SELECT
    capture_id,
    device_id,
    source,
    model_id,
    count(*) AS executions,
    min(duration_ns) AS min_ns,
    quantile_disc(duration_ns, 0.5) AS p50_ns,
    quantile_disc(duration_ns, 0.9) AS p90_ns,
    quantile_disc(duration_ns, 0.99) AS p99_ns,
    max(duration_ns) AS max_ns,
    sum(op_count)::BIGINT AS op_count,
    sum(op_time_ns)::BIGINT AS op_time_ns
  FROM executions
  GROUP BY ALL
),

type_times AS (
  SELECT costs.capture_id, costs.device_id, costs.source, costs.model_id, op_type,
    sum(costs.op_time_ns) AS time_ns
  FROM step_costs AS costs
  SEMI JOIN executions
    ON (costs.capture_id, costs.device_id, costs.source, costs.model_id, costs.step)
    IS NOT DISTINCT FROM (
      executions.capture_id, executions.device_id, executions.source,
      executions.model_id, executions.step
    )
  GROUP BY ALL
),

heaviest AS (
  SELECT capture_id, device_id, source, model_id,
    first(op_type ORDER BY time_ns DESC, op_type) AS heaviest_op_type
  FROM type_times
  GROUP BY ALL
),

-- A model that never ran, or whose runs are not marked, is listed all the same.
loaded AS (
  SELECT *
  FROM models
  WHERE (getvariable('device') IS NULL OR device_id = getvariable('device'))
    AND (getvariable('model') IS NULL OR getvariable('model')::VARCHAR IN (model_id::VARCHAR, name))
    AND (coalesce(getvariable('step_source'), 'model') IN ('model', 'aclgraph'))
),

listed AS (
  SELECT
    coalesce(timings.capture_id, loaded.capture_id) AS capture_id,
    coalesce(timings.device_id, loaded.device_id) AS device_id,
    timings.source,
    coalesce(timings.model_id, loaded.model_id) AS model_id,
    loaded.name,
    loaded.load_ns,
    coalesce(timings.executions, 0) AS executions,
    timings.* EXCLUDE (capture_id, device_id, source, model_id, executions),
    heaviest.heaviest_op_type
  FROM timings
  LEFT JOIN heaviest
    ON (timings.capture_id, timings.device_id, timings.source, timings.model_id)
    IS NOT DISTINCT FROM (
      heaviest.capture_id, heaviest.device_id, heaviest.source, heaviest.model_id
    )
  FULL JOIN loaded
    ON (timings.capture_id, timings.device_id, timings.model_id)
    IS NOT DISTINCT FROM (loaded.capture_id, loaded.device_id, loaded.model_id)
  WHERE timings.executions > 0 OR getvariable('first_step') IS NULL
)

SELECT workload, run, capture_id, rank, listed.* EXCLUDE (capture_id)
FROM listed
JOIN captures USING (capture_id)
ORDER BY
  workload, run, rank, captures.start_ns, capture_id, device_id, listed.op_time_ns DESC, model_id
