-- What each collective costs, how fast it moves data, and how much of it computing fails to hide.
-- One row per collective and group, over all ranks.
-- If empty: There are no collectives.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   collective: Its type. Level 0 records none, so there it is the name that launched it.
--   group_name: The communication group.
--   rank_count: Ranks in the group.
--   count: Executions, each rank's counted.
--   total_ns: The sum of their durations, which includes waiting for other ranks.
--   exposed_ns: The part of that in which the device computed nothing.
--   exposed_share: exposed_ns as a fraction of total_ns.
--   size_bytes: The sum of the data that the ranks passed to it.
--   gb_per_s: Those bytes per time, in 10^9 bytes a second; not the traffic on the links.
--   p50_ns: The median execution.
--   max_ns: The longest execution.
SELECT
  workload,
  run,
  coalesce(collectives.op_type, operators.name) AS collective,
  group_name,
  max(rank_count) AS rank_count,
  count(*) AS count,
  sum(collectives.duration_ns)::BIGINT AS total_ns,
  sum(exposed_ns)::BIGINT AS exposed_ns,
  sum(exposed_ns) / nullif(total_ns, 0) AS exposed_share,
  sum(size_bytes)::BIGINT AS size_bytes,
  sum(size_bytes)
    / nullif(sum(collectives.duration_ns) FILTER (collectives.size_bytes IS NOT NULL), 0)
    AS gb_per_s,
  quantile_disc(collectives.duration_ns, 0.5) AS p50_ns,
  max(collectives.duration_ns) AS max_ns
FROM collectives
JOIN chosen_ops USING (capture_id, op_id)
JOIN operators USING (capture_id, operator_id)
JOIN captures USING (capture_id)
GROUP BY workload, run, collective, group_name
ORDER BY workload, run, total_ns DESC, collective, group_name
