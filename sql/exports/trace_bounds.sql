-- Where a trace begins, and whether --device, --model and --step leave anything to show.
-- One row per session of one capture.
--
-- Columns:
--   first_ns: The earliest time of anything, chosen or not.
--   host_lead_ns: The most by which an op seems to start before its launch, as clocks disagree.
--   has_chosen_work: Whether a step or an op is chosen.
SELECT
  least(
    (SELECT min(start_ns) FROM api_calls),
    (SELECT min(least(start_ns, device_start_ns)) FROM stamps),
    (SELECT min(least(start_ns, launch_ns)) FROM ops),
    (SELECT min(least(start_ns, launch_ns)) FROM tasks),
    (SELECT min(start_ns) FROM communication_tasks),
    (SELECT min(start_ns) FROM steps),
    (SELECT min(start_ns) FROM captures WHERE kind = 'msprof'),
    9223372036854775807
  ) AS first_ns,
  (SELECT greatest(max(launch_ns - start_ns), 0) FROM ops) AS host_lead_ns,
  EXISTS (FROM chosen_steps) OR EXISTS (FROM chosen_ops) AS has_chosen_work
