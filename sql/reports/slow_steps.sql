-- Which steps took unusually long, and what the extra time went on.
-- One row per slow step and cause; the worst step comes first, with its largest cause.
-- If empty: No step stands out. `--step N` explains any step that took longer than the typical one.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture_id: The capture.
--   rank: The capture's rank in its job.
--   device_id: The device.
--   source: What marks the step.
--   model_id: The model.
--   step: The slow step.
--   is_warmup: Whether it leads its series. Such steps are listed last.
--   duration_ns: How long it took.
--   typical_step: The step of its series that has the median duration.
--   excess_ns: How much longer it took than that step.
--   cause: compute (of one op type), other compute, exposed communication or idle.
--   responsible: The op type, or at level 0 the name. For communication, the one that moved most.
--     For idle time, the call or else the cause behind most of its growth, if there is one.
--   extra_ns: This cause's part of the excess; negative if it shrank. The parts add up exactly.
--   share: That part as a fraction of the excess.
--   extra_ops: How many more ops of the type ran than in the typical step.
WITH outliers AS (
  SELECT
    *,
    compute_ns - typical.compute_ns AS more_compute_ns,
    idle_ns - typical.idle_ns AS more_idle_ns,
    excess_ns - more_compute_ns - more_idle_ns AS more_exposed_ns
  FROM judged_steps
  WHERE is_slow OR (excess_ns > 0 AND getvariable('first_step') = getvariable('last_step'))
),

-- What a slow step has counts for it, and what its typical step has counts against it.
sides AS (
  SELECT
    series_id,
    step,
    excess_ns,
    more_idle_ns,
    capture_id,
    device_id,
    source,
    model_id,
    sign,
    if(sign = 1, step, typical.step) AS side_step
  FROM outliers, (VALUES (1), (-1)) AS signs (sign)
),

type_changes AS (
  SELECT
    series_id,
    sides.step,
    excess_ns,
    op_type AS responsible,
    is_communication,
    sum(sign * own_ns)::BIGINT AS extra_ns,
    sum(sign * op_count)::BIGINT AS extra_ops
  FROM sides
  JOIN step_costs AS costs
    ON (costs.capture_id, costs.source, costs.step) = (sides.capture_id, sides.source, side_step)
    AND costs.device_id IS NOT DISTINCT FROM sides.device_id
    AND costs.model_id IS NOT DISTINCT FROM sides.model_id
  GROUP BY ALL
),

named_types AS (
  SELECT series_id, step, 'compute' AS cause, responsible, extra_ns, extra_ops
  FROM type_changes
  WHERE NOT is_communication AND abs(extra_ns) * 100 >= excess_ns
),

collective_types AS (
  SELECT series_id, step, first(responsible ORDER BY abs(extra_ns) DESC, responsible)
    AS responsible
  FROM type_changes
  WHERE is_communication
  GROUP BY ALL
),

idle_makers AS (
  SELECT
    series_id,
    sides.step,
    if(thread_id IS NULL, nullif(cause, 'unknown'), gap.responsible) AS maker,
    sum(sign * (least(end_ns, step_end_ns) - greatest(start_ns, step_start_ns))) AS grown_ns
  FROM sides
  JOIN step_gaps AS link
    ON (link.capture_id, link.source, link.step) = (sides.capture_id, sides.source, side_step)
    AND link.device_id IS NOT DISTINCT FROM sides.device_id
    AND link.model_id IS NOT DISTINCT FROM sides.model_id
  JOIN gap_causes AS gap
    ON (gap.capture_id, gap.device_id, gap.gap_id) = (link.capture_id, link.device_id, link.gap_id)
  WHERE more_idle_ns * 10 >= excess_ns
  GROUP BY series_id, sides.step, maker, more_idle_ns
  HAVING grown_ns * 2 > more_idle_ns
  QUALIFY row_number() OVER (PARTITION BY series_id, sides.step ORDER BY grown_ns DESC, maker) = 1
),

-- Only the names need step_costs and gaps, so a pruned run still adds up.
causes AS (
  FROM named_types
  UNION ALL BY NAME
  SELECT
    series_id,
    step,
    'other compute' AS cause,
    more_compute_ns - coalesce(sum(named_types.extra_ns), 0)::BIGINT AS extra_ns
  FROM outliers
  LEFT JOIN named_types USING (series_id, step)
  GROUP BY series_id, step, more_compute_ns
  UNION ALL BY NAME
  SELECT series_id, step, 'exposed communication' AS cause, responsible, more_exposed_ns AS extra_ns
  FROM outliers
  LEFT JOIN collective_types USING (series_id, step)
  UNION ALL BY NAME
  SELECT series_id, step, 'idle' AS cause, maker AS responsible, more_idle_ns AS extra_ns
  FROM outliers
  LEFT JOIN idle_makers USING (series_id, step)
)

SELECT
  workload,
  run,
  capture_id,
  rank,
  device_id,
  source,
  model_id,
  step,
  is_warmup,
  duration_ns,
  typical.step AS typical_step,
  excess_ns,
  cause,
  responsible,
  extra_ns,
  extra_ns / excess_ns AS share,
  extra_ops
FROM outliers
JOIN causes USING (series_id, step)
WHERE extra_ns != 0
-- One late rank slows the step on all of them. It goes before those that only waited for it.
ORDER BY
  workload,
  run,
  is_warmup,
  max(excess_ns) OVER (PARTITION BY workload, run, source, model_id, step) DESC,
  step,
  excess_ns - more_exposed_ns DESC,
  series_id,
  extra_ns DESC,
  cause,
  responsible
