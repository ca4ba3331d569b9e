-- Why a step takes longer, or less long, in one run than in another: the rows of `pipeline compare`.
-- One row per model and part of its step, the largest cause of its change first.
--
-- Columns:
--   model: The model's name, or else (steps), (graph 1) and the like; (kernels) without steps.
--   part: compute, exposed communication or idle; without steps, compute or communication.
--   op_type: The op type, or else the name.
--   name: The op, with --by op or shape.
--   input_shapes: Its inputs' shapes, with --by shape.
--   cause: new, vanished, more calls, fewer calls, slower calls, faster calls, less hidden, more
--     hidden (behind other ops), more idle, less idle or unchanged.
--   change_ns: new_ns less base_ns. A model's rows add up to step_change_ns exactly.
--   calls_change_ns: The part of that which is due to calls that only one run makes.
--   time_change_ns: The rest, which is due to the time of each call.
--   base_ns: Its part of the mean step of the base run. An overlap is counted once.
--   new_ns: Its part of the mean step of the new run.
--   base_calls: Calls per step in the base run.
--   new_calls: Calls per step in the new run.
--   base_call_ns: The mean duration of a call in the base run.
--   new_call_ns: The mean duration of a call in the new run.
--   most_changed: The op and shapes that did most for this row's change, if they say more.
--   base_step_ns: The model's mean step in the base run; NULL if it is not in that run.
--   new_step_ns: Its mean step in the new run.
--   step_change_ns: new_step_ns less base_step_ns.
WITH costs AS MATERIALIZED (
  SELECT
    *,
    greatest(sum(step_count) OVER (PARTITION BY side, model), 1) AS periods,
    coalesce(getvariable('split_by'), if(model = '(kernels)', 'shape', 'op-type')) AS split_by,
    {
      'part': part,
      'op_type': op_type,
      'name': if(split_by = 'op-type', NULL, name),
      'input_shapes': if(split_by = 'shape', input_shapes, NULL)
    } AS subject
  FROM comparison_costs
),

sums AS (
  SELECT
    side,
    model,
    subject,
    periods,
    sum(op_count) / periods AS calls,
    round(sum(op_time_ns) / nullif(sum(op_count), 0))::BIGINT AS call_ns,
    sum(own_ns) AS own_ns,
    sum(sum(own_ns)) OVER (PARTITION BY side, model ORDER BY subject) AS running_ns
  FROM costs
  GROUP BY side, model, subject, periods
),

-- Rounding the running total, not each part, makes the parts add up to the rounded mean.
means AS (
  SELECT
    *,
    (
      (2 * running_ns + periods) // (2 * periods)
      - (2 * (running_ns - own_ns) + periods) // (2 * periods)
    )::BIGINT AS mean_ns
  FROM sums
),

pairs AS (
  SELECT
    model,
    subject,
    coalesce(max(calls) FILTER (side = 'base'), 0) AS base_calls,
    coalesce(max(calls) FILTER (side = 'new'), 0) AS new_calls,
    max(call_ns) FILTER (side = 'base') AS base_call_ns,
    max(call_ns) FILTER (side = 'new') AS new_call_ns,
    coalesce(max(mean_ns) FILTER (side = 'base'), 0) AS base_ns,
    coalesce(max(mean_ns) FILTER (side = 'new'), 0) AS new_ns,
    (sum(max(mean_ns) FILTER (side = 'base')) OVER whole)::BIGINT AS base_step_ns,
    (sum(max(mean_ns) FILTER (side = 'new')) OVER whole)::BIGINT AS new_step_ns
  FROM means
  GROUP BY model, subject
  WINDOW whole AS (PARTITION BY model)
),

of_ops AS (
  SELECT
    model,
    subject,
    nullif(concat_ws(' ', name, '[' || input_shapes || ']'), '') AS op,
    coalesce(sum(op_count / periods) FILTER (side = 'base'), 0) AS base_calls,
    coalesce(sum(op_count / periods) FILTER (side = 'new'), 0) AS new_calls,
    coalesce(sum(own_ns / periods) FILTER (side = 'base'), 0) AS base_ns,
    coalesce(sum(own_ns / periods) FILTER (side = 'new'), 0) AS new_ns
  FROM costs
  GROUP BY ALL
),

extremes AS (
  SELECT
    model,
    subject,
    first(op ORDER BY round(new_ns - base_ns) DESC, op) AS most_slowed,
    first(op ORDER BY round(new_ns - base_ns), op) AS most_sped
  FROM of_ops
  WHERE subject.input_shapes IS NULL
  GROUP BY model, subject
),

-- Calls are counted op by op, or a few large new ones would pass for slower calls. Ops that only
-- one run has are counted together, since they may be the same calls with other shapes.
counted AS (
  SELECT
    model,
    subject,
    sum(new_calls) - sum(base_calls) AS extra_calls,
    if(extra_calls > 0, sum(new_ns) / sum(new_calls), sum(base_ns) / sum(base_calls)) AS each_ns
  FROM of_ops
  GROUP BY model, subject, if(base_calls > 0 AND new_calls > 0, op, '')
),

counts AS (
  SELECT model, subject, sum(extra_calls * each_ns) FILTER (extra_calls != 0) AS extra_ns
  FROM counted
  GROUP BY model, subject
),

changes AS (
  SELECT
    *,
    new_ns - base_ns AS change_ns,
    new_step_ns - base_step_ns AS step_change_ns,
    CASE
      WHEN subject.part = 'idle' THEN NULL
      WHEN new_calls = base_calls THEN 0
      WHEN base_calls = 0 OR new_calls = 0 THEN change_ns
      ELSE round(extra_ns)::BIGINT
    END AS calls_change_ns,
    change_ns - calls_change_ns AS time_change_ns,
    coalesce(sum(change_ns) FILTER (subject.part = 'idle') OVER whole, 0) AS idle_change_ns,
    -- Where the host sets the pace, idle time absorbs what the ops gain or lose. They are the news.
    if(2 * abs(step_change_ns) < abs(idle_change_ns), -idle_change_ns, step_change_ns) AS leaning_ns
  FROM pairs
  JOIN counts USING (model, subject)
  LEFT JOIN extremes USING (model, subject)
  WINDOW whole AS (PARTITION BY model)
)

SELECT
  model,
  subject.part AS part,
  subject.op_type AS op_type,
  subject.name AS name,
  subject.input_shapes AS input_shapes,
  CASE
    WHEN base_calls = 0 AND new_calls > 0 THEN 'new'
    WHEN new_calls = 0 AND base_calls > 0 THEN 'vanished'
    WHEN change_ns = 0 THEN 'unchanged'
    WHEN subject.part = 'idle' THEN if(change_ns > 0, 'more idle', 'less idle')
    WHEN abs(calls_change_ns) > abs(time_change_ns)
      THEN if(new_calls > base_calls, 'more calls', 'fewer calls')
    -- The calls' own durations explain less than half of it, so the overlap has changed.
    WHEN 2 * (new_call_ns - base_call_ns) * new_calls / time_change_ns < 1
      AND abs(time_change_ns) > 2 * (new_calls + 1)
      THEN if(time_change_ns > 0, 'less hidden', 'more hidden')
    ELSE if(time_change_ns > 0, 'slower calls', 'faster calls')
  END AS cause,
  change_ns,
  calls_change_ns,
  time_change_ns,
  base_ns,
  new_ns,
  if(subject.part = 'idle', NULL, base_calls) AS base_calls,
  if(subject.part = 'idle', NULL, new_calls) AS new_calls,
  base_call_ns,
  new_call_ns,
  nullif(
    CASE sign(change_ns) WHEN 1 THEN most_slowed WHEN -1 THEN most_sped END,
    coalesce(subject.name, subject.op_type)
  ) AS most_changed,
  base_step_ns,
  new_step_ns,
  step_change_ns
FROM changes
ORDER BY
  abs(step_change_ns) DESC NULLS LAST,
  model,
  if(new_step_ns IS NULL OR leaning_ns < 0, change_ns, -change_ns),
  subject
