-- Is the capture complete, how long is a step, and where does the time go?
-- One row per line of the answer.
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
      'run {}: {} capture{}, {:,} ops{}{}',
      run,
      count(*),
      if(count(*) = 1, '', 's'),
      sum(op_count)::BIGINT,
      ', ' || nullif(string_agg(DISTINCT coalesce(chip, kind), ' and ' ORDER BY coalesce(chip, kind)), ''),
      coalesce(', level ' || min(level), '')
    ) AS detail
  FROM captures
  GROUP BY workload, run
),

problems AS (
  SELECT workload, run, severity, code, min(message) AS message, sum(count) AS count
  FROM report_health
  WHERE severity != 'info'
  GROUP BY ALL
),

series AS (
  SELECT
    workload,
    run,
    coalesce(model, 'model ' || model_id, source || ' steps') AS subject,
    quantile_disc(duration_ns, 0.5) AS time_ns,
    sum(duration_ns) AS total_ns,
    format(
      'median of {:,} {} step{}; slowest {:.2f}x',
      count(*),
      source,
      if(count(*) = 1, '', 's'),
      max(duration_ns) / greatest(time_ns, 1)
    ) AS detail
  FROM chosen_steps
  GROUP BY workload, run, subject, source
),

-- Where a run has no steps, each device's whole span stands in for one.
stepless AS (
  SELECT *
  FROM captures
  ANTI JOIN chosen_steps USING (workload, run)
  WHERE getvariable('first_step') IS NULL AND getvariable('model') IS NULL
),

periods AS (
  SELECT workload, run, 'per step' AS unit, duration_ns, compute_ns, idle_ns
  FROM chosen_steps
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
    sum(duration_ns - compute_ns - idle_ns) AS "exposed communication",
    sum(idle_ns) AS idle
  FROM periods
  GROUP BY workload, run
),

type_times AS (
  SELECT workload, run, op_type, costs.op_count, own_ns AS time_ns
  FROM step_costs AS costs
  JOIN chosen_steps AS chosen
    ON (costs.capture_id, costs.device_id, costs.source, costs.model_id, costs.step)
    IS NOT DISTINCT FROM (chosen.capture_id, chosen.device_id, chosen.source, chosen.model_id, chosen.step)
  UNION ALL
  SELECT workload, run, coalesce(op_type, operators.name), times.op_count, op_time_ns
  FROM operator_times AS times
  JOIN operators USING (capture_id, operator_id)
  JOIN stepless USING (capture_id)
  WHERE coalesce(device_id = getvariable('device'), true)
),

answers AS (
  SELECT
    workload,
    run,
    1 AS section,
    1e30 AS weight,
    if((workload, run) IN (SELECT (workload, run) FROM problems), 'No.', 'Yes.') AS subject,
    detail
  FROM contents
  UNION ALL BY NAME
  SELECT workload, run, 1 AS section, (severity = 'error')::INTEGER AS weight, severity || ':' AS subject,
    format('{} ({})', message, code) AS detail
  FROM problems
  UNION ALL BY NAME
  SELECT * EXCLUDE (total_ns), 2 AS section, total_ns AS weight
  FROM series
  UNION ALL BY NAME
  SELECT workload, run, 2 AS section, 'There are no steps.' AS subject, min(message) AS detail
  FROM stepless
  LEFT JOIN (FROM diagnostics WHERE code = 'no_steps') USING (capture_id)
  GROUP BY workload, run
  UNION ALL BY NAME
  SELECT workload, run, 3 AS section, part_ns AS weight, subject, unit,
    round(part_ns / periods)::BIGINT AS time_ns, part_ns / nullif(whole_ns, 0) AS share
  FROM totals
  UNPIVOT (part_ns FOR subject IN (compute, "exposed communication", idle))
  UNION ALL BY NAME
  SELECT workload, run, 4 AS section, sum(type_times.time_ns) AS weight, coalesce(op_type, 'unnamed') AS subject, unit,
    round(weight / periods)::BIGINT AS time_ns, weight / nullif(whole_ns, 0) AS share
  FROM type_times
  JOIN totals USING (workload, run)
  GROUP BY workload, run, op_type, unit, periods, whole_ns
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
QUALIFY row_number() OVER (PARTITION BY workload, run, section ORDER BY weight DESC, subject) <= 6
ORDER BY workload, run, section, weight DESC, subject
