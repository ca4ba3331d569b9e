-- The rank that changed unlike the others. They wait for it, which shows only as communication.
-- One row per model that has such a rank.
--
-- Columns:
--   model: What the series is known by across runs.
--   rank: The rank whose compute and idle time grew most.
--   change_ns: By how much they grew per step.
--   usual_change_ns: The same for the median of the other ranks.
WITH sides AS (
  SELECT
    model,
    rank,
    side,
    sum(compute_ns + idle_ns) / sum(step_count) AS own_ns
  FROM comparison_series
  JOIN captures USING (capture_id)
  WHERE rank IS NOT NULL
  GROUP BY model, rank, side
),

changes AS (
  SELECT
    model,
    rank,
    max(own_ns) FILTER (side = 'base') AS base_ns,
    max(own_ns) FILTER (side = 'new') - base_ns AS change_ns
  FROM sides
  GROUP BY model, rank
  HAVING count(*) = 2
)

SELECT
  model,
  rank,
  round(change_ns)::BIGINT AS change_ns,
  round(median(change_ns) OVER others)::BIGINT AS usual_change_ns
FROM changes
WINDOW others AS (
  PARTITION BY model ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
)
QUALIFY change_ns - max(change_ns) OVER others > 0.02 * base_ns AND change_ns > 0.02 * base_ns
ORDER BY model
