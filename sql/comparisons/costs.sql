-- What the steps of either run consist of. Without steps, all kernels together stand in for one.
-- One row per side, series of steps and operator, and one more for the series' idle time.
--
-- Columns:
--   side: base or new.
--   model: What the series is known by across runs.
--   part: compute, exposed communication or idle; without steps, compute or communication.
--   op_type: The op type, or else the name.
--   name: The op's name; NULL for a collective, whose name differs with every call.
--   input_shapes: Its inputs' shapes, if both runs recorded any.
--   step_count: The steps that the series adds to its model; 0 in all its rows but one.
--   op_count: Executions.
--   op_time_ns: The sum of their durations.
--   own_ns: The part of the steps' time that is this row's alone.
WITH of_operators AS (
  SELECT side, model, costs.capture_id, operator_id, op_count, op_time_ns, own_ns
  FROM operator_costs AS costs
  JOIN comparison_series AS series
    ON (costs.capture_id, costs.device_id, costs.source, costs.model_id)
    IS NOT DISTINCT FROM (series.capture_id, series.device_id, series.source, series.model_id)
  UNION ALL
  SELECT side, '(kernels)', capture_id, operator_id, op_count, usual_ns, usual_ns
  FROM comparison_kernel_times
  JOIN comparison_sides USING (capture_id)
  WHERE is_per_kernel
),

described AS (
  SELECT *, count(DISTINCT side) FILTER (input_shapes IS NOT NULL) OVER () = 2 AS has_shapes
  FROM of_operators
  JOIN operators USING (capture_id, operator_id)
),

-- A run at level 0 has no op types, and takes those of the other run.
types AS (
  SELECT name, min(op_type) AS op_type FROM operators GROUP BY name
)

SELECT
  side,
  model,
  CASE
    WHEN NOT is_communication THEN 'compute'
    WHEN model = '(kernels)' THEN 'communication'
    ELSE 'exposed communication'
  END AS part,
  coalesce(described.op_type, types.op_type, name) AS op_type,
  if(is_communication, NULL, name) AS name,
  if(has_shapes AND NOT is_communication, input_shapes, NULL) AS input_shapes,
  0 AS step_count,
  op_count,
  op_time_ns,
  own_ns
FROM described
LEFT JOIN types USING (name)
UNION ALL BY NAME
SELECT side, model, 'idle' AS part, step_count, idle_ns AS own_ns
FROM comparison_series
