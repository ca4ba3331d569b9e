-- Is the capture complete, how long is a step, and where does the time go?
-- One row per line of the answer. --top sets how many op types it names.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   question: The question that the line belongs to.
--   subject: What the line is about.
--   time_ns: Its time: a median step, or a mean per step or per device.
--   share: That time as a fraction of the step or of the device's span.
--   detail: More about it.
WITH contents AS (
  SELECT
    workload,
    run,
    format(
      'run {}: {} capture{}, {:,} op{}, {}{}',
      run,
      count(*),
      if(count(*) = 1, '', 's'),
      sum(op_count)::BIGINT,
      if(sum(op_count) = 1, '', 's'),
      array_to_string(list_sort(list(DISTINCT coalesce(chip, kind))), ' and '),
      coalesce(', level ' || min(level), '')
    ) AS detail
  FROM captures
  GROUP BY workload, run
),

problems AS (
  SELECT workload, run, severity, code, min(message) AS message
  FROM report_health
  WHERE severity != 'info'
  GROUP BY ALL
),

chosen AS MATERIALIZED (
  SELECT
    *,
    start_ns - lag(end_ns) OVER (PARTITION BY capture_id, device_id ORDER BY start_ns) AS pause_ns
  FROM chosen_steps
),

series AS (
  SELECT
    workload,
    run,
    coalesce(model, 'model ' || model_id, 'step') AS subject,
    quantile_disc(duration_ns, 0.5) AS time_ns,
    sum(duration_ns) AS weight,
    count(DISTINCT (capture_id, device_id)) AS devices,
    CASE
      WHEN count(*) = 1 THEN format('the only {} step', source)
      ELSE format(
        'median of {:,} {} steps{}; step {} is the slowest, at {:.2f}x',
        count(*),
        source,
        if(devices > 1, format(' on {} devices', devices), ''),
        arg_max(step, duration_ns),
        max(duration_ns) / greatest(time_ns, 1)
      )
    END AS detail
  FROM chosen
  GROUP BY workload, run, subject, source
),

-- Marked steps can be all compute while the device spends most of its time between them.
pauses AS (
  SELECT workload, run, quantile_disc(pause_ns, 0.5) AS time_ns
  FROM chosen
  GROUP BY workload, run
  HAVING time_ns * 100 > quantile_disc(duration_ns, 0.5)
),

-- Where a run has no steps, each device's whole span stands in for one.
stepless AS (
  SELECT capture_id, workload, run
  FROM captures
  ANTI JOIN chosen USING (workload, run)
  WHERE getvariable('first_step') IS NULL AND getvariable('model') IS NULL
),

periods AS (
  SELECT workload, run, 'in the mean step' AS unit, duration_ns, compute_ns, idle_ns
  FROM chosen
  UNION ALL
  SELECT workload, run, 'per device', duration_ns, compute_ns, idle_ns
  FROM device_times
  JOIN stepless USING (capture_id)
  WHERE coalesce(device_id = getvariable('device'), true)
),

totals AS (
  SELECT
    workload,
    run,
    any_value(unit) AS unit,
    count(*) AS periods,
    sum(duration_ns) AS whole_ns,
    sum(compute_ns) AS compute,
    nullif(sum(duration_ns - compute_ns - idle_ns), 0) AS "exposed communication",
    sum(idle_ns) AS idle
  FROM periods
  GROUP BY workload, run
),

type_times AS (
  SELECT workload, run, op_type, own_ns AS part_ns
  FROM step_costs AS costs
  JOIN chosen
    ON costs.capture_id = chosen.capture_id
    AND costs.source = chosen.source
    AND costs.step = chosen.step
    AND costs.device_id IS NOT DISTINCT FROM chosen.device_id
    AND costs.model_id IS NOT DISTINCT FROM chosen.model_id
  UNION ALL
  SELECT workload, run, coalesce(op_type, name), op_time_ns
  FROM operator_times
  JOIN operators USING (capture_id, operator_id)
  JOIN stepless USING (capture_id)
  WHERE coalesce(device_id = getvariable('device'), true)
),

parts AS (
  SELECT workload, run, 3 AS section, subject, part_ns
  FROM totals
  UNPIVOT (part_ns FOR subject IN (compute, "exposed communication", idle))
  UNION ALL
  SELECT workload, run, 4, coalesce(op_type, 'unnamed'), sum(part_ns)
  FROM type_times
  GROUP BY ALL
),

answers AS (
  SELECT
    workload,
    run,
    1 AS section,
    2 AS weight,
    if((workload, run) IN (SELECT (workload, run) FROM problems), 'No.', 'Yes.') AS subject,
    detail
  FROM contents
  UNION ALL BY NAME
  SELECT
    workload,
    run,
    1 AS section,
    (severity = 'error')::INTEGER AS weight,
    severity || ':' AS subject,
    format('{} ({})', message, code) AS detail
  FROM problems
  UNION ALL BY NAME
  SELECT * EXCLUDE (devices), 2 AS section
  FROM series
  UNION ALL BY NAME
  SELECT
    *,
    2 AS section,
    -1 AS weight,
    'between steps' AS subject,
    'median, from the end of one to the start of the next' AS detail
  FROM pauses
  UNION ALL BY NAME
  SELECT
    workload,
    run,
    2 AS section,
    'There are no steps.' AS subject,
    min(message || ' ' || advice) AS detail
  FROM stepless
  LEFT JOIN (FROM diagnostics WHERE code = 'no_steps') USING (capture_id)
  GROUP BY workload, run
  UNION ALL BY NAME
  SELECT
    workload,
    run,
    section,
    part_ns AS weight,
    subject,
    unit,
    round(part_ns / periods)::BIGINT AS time_ns,
    part_ns / nullif(whole_ns, 0) AS share
  FROM parts
  JOIN totals USING (workload, run)
)

SELECT
  workload,
  run,
  [
    'Is the capture complete?',
    'How long is a step?',
    'Where does the time go, ' || unit || '?',
    'Which ops take the most, ' || unit || '?'
  ][section] AS question,
  subject,
  time_ns,
  share,
  detail
FROM answers
QUALIFY row_number() OVER (PARTITION BY workload, run, section ORDER BY weight DESC, subject)
  <= if(section = 4, coalesce(getvariable('top')::BIGINT, 6), 6)
ORDER BY workload, run, section, weight DESC, subject
