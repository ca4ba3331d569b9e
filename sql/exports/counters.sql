-- The hardware counters of both kinds of core, side by side.
-- One row per execution that has any.
--
-- Columns:
--   capture_id: The capture.
--   op_id: The execution.
--   is_on_aic: Whether it ran on the cube cores, or on a chip's only kind.
--   is_on_aiv: Whether it ran on the vector cores.
--   aic_events: The cube cores' raw counts by event, if the events fit no known group.
--   aiv_events: The vector cores' raw counts by event.
--   *: The columns of counters, once after aic_ and once after aiv_.
WITH raw AS (
  SELECT capture_id, op_id, core, map(list(event), list(count)) AS events
  FROM counter_events
  GROUP BY ALL
),

sides AS NOT MATERIALIZED (
  SELECT * FROM counters LEFT JOIN raw USING (capture_id, op_id, core)
)

SELECT
  capture_id,
  op_id,
  aic.core IS NOT NULL AS is_on_aic,
  aiv.core IS NOT NULL AS is_on_aiv,
  COLUMNS(aic.* EXCLUDE (capture_id, op_id, core)) AS "aic_\0",
  COLUMNS(aiv.* EXCLUDE (capture_id, op_id, core)) AS "aiv_\0"
FROM (FROM sides WHERE core = 'aic') AS aic
FULL JOIN (FROM sides WHERE core = 'aiv') AS aiv USING (capture_id, op_id)
