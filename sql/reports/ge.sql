-- Where GE's host time goes, by event and by op.
-- One row per event, then one per op. Each of the two lists covers all the time once.
-- If empty: There are no GE host spans. Set GE_PROFILING_TO_STD_OUT=1, profile as usual, and
--     ingest the program's output and its ge_profiling_<pid>.txt.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   event: What the host did; NULL in a row for an op.
--   op: The op or node; NULL in a row for an event, and for time that belongs to no op.
--   count: Spans. For an op, only those that are not inside another of its spans.
--   total_ns: The sum of their durations, nested spans included.
--   mean_ns: The mean.
--   max_ns: The longest.
--   self_ns: The time in no nested event, or in no nested op; this adds up.
--   self_share: self_ns as a fraction of all the time in spans.
--   execute_share: total_ns as a fraction of that of the main event, the first that occurs of
--     AclCompileAndExecute, OpExecute and Execute. The vendor's ada-pa calls it w-percent.
WITH spans AS (
  SELECT
    span.*,
    parent.span_id IS NULL OR parent.op IS DISTINCT FROM span.op AS is_outermost
  FROM ge_spans AS span
  LEFT JOIN ge_spans AS parent
    ON parent.capture_id = span.capture_id AND parent.span_id = span.parent_id
),

sites AS (
  SELECT
    capture_id,
    event,
    op,
    is_outermost,
    count(*) AS spans,
    sum(duration_ns) AS inclusive_ns,
    max(duration_ns) AS longest_ns,
    sum(self_ns) AS exclusive_ns
  FROM spans
  GROUP BY ALL
),

listed AS (
  SELECT * REPLACE (NULL AS op, true AS is_outermost) FROM sites
  UNION ALL
  SELECT * REPLACE (NULL AS event) FROM sites
),

totals AS (
  SELECT
    workload,
    run,
    event,
    op,
    (sum(spans) FILTER (is_outermost))::BIGINT AS count,
    (sum(inclusive_ns) FILTER (is_outermost))::BIGINT AS total_ns,
    round(total_ns / count)::BIGINT AS mean_ns,
    max(longest_ns) FILTER (is_outermost) AS max_ns,
    sum(exclusive_ns)::BIGINT AS self_ns
  FROM listed
  JOIN captures USING (capture_id)
  GROUP BY workload, run, event, op
)

SELECT
  *,
  self_ns / nullif(sum(self_ns) OVER (PARTITION BY workload, run, event IS NULL), 0) AS self_share,
  total_ns / nullif(
    arg_min(total_ns, list_position(['AclCompileAndExecute', 'OpExecute', 'Execute'], event))
      OVER (PARTITION BY workload, run),
    0
  ) AS execute_share
FROM totals
ORDER BY workload, run, event IS NULL, self_ns DESC, event, op
