-- Ranks that a run of several captures should have, going by its highest rank and largest group.
-- One row per run and missing rank.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   rank: The rank that has no capture.
WITH group_sizes AS (
  SELECT capture_id, max(rank_count) AS rank_count
  FROM communication_groups
  GROUP BY capture_id
),

-- One rank on its own was profiled or selected on purpose.
jobs AS (
  SELECT
    workload,
    run,
    list(rank) AS ranks,
    least(greatest(max(rank) + 1, max(rank_count)), 100000) AS size
  FROM captures
  LEFT JOIN group_sizes USING (capture_id)
  WHERE rank IS NOT NULL
  GROUP BY workload, run
  HAVING count(DISTINCT rank) > 1
)

SELECT workload, run, rank::INTEGER AS rank
FROM jobs, unnest(range(size)) AS expected (rank)
WHERE NOT list_contains(ranks, rank)
