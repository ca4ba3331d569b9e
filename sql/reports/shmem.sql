-- How long each SHMEM frame takes, which block is slowest, and how uneven the blocks are.
-- One row per table and frame, for what happened since the program's previous table.
-- If empty: There are no SHMEM cycle tables. Set SHMEM_CYCLE_PROF_PE to the rank to measure, and
--     ingest the program's output.
--
-- Columns:
--   workload: The series of comparable runs.
--   run: The run.
--   capture: The name of the log or saved structure.
--   table_number: The table's place in it.
--   frame_id: The probe's number.
--   blocks: Blocks that passed through the probe, unbalanced ones apart.
--   count: Their passes.
--   mean_ns: A block's time per pass, averaged over the blocks. NULL for a saved structure.
--   slowest_block: The block with the most time per pass.
--   slowest_ns: Its time per pass.
--   imbalance: The slowest block's time as a multiple of the mean; 1 is even.
--   mean_cycles: mean_ns in cycles.
--   unbalanced_blocks: Blocks whose probes are unbalanced. They are left out of the figures.
WITH probes AS (
  SELECT
    *,
    CASE WHEN NOT is_unbalanced THEN interval_cycles / nullif(interval_count, 0) END AS pass_cycles,
    pass_cycles * 1000 / cycles_per_us AS pass_ns
  FROM shmem_cycles
  WHERE interval_count > 0 OR is_unbalanced
)

SELECT
  workload,
  run,
  name AS capture,
  table_number,
  frame_id,
  count(pass_cycles) AS blocks,
  (sum(interval_count) FILTER (NOT is_unbalanced))::BIGINT AS count,
  round(avg(pass_ns))::BIGINT AS mean_ns,
  first(block_id ORDER BY pass_cycles DESC, block_id) FILTER (NOT is_unbalanced) AS slowest_block,
  round(max(pass_ns))::BIGINT AS slowest_ns,
  max(pass_cycles) / nullif(avg(pass_cycles), 0) AS imbalance,
  avg(pass_cycles) AS mean_cycles,
  string_agg(block_id, ', ' ORDER BY block_id) FILTER (is_unbalanced) AS unbalanced_blocks
FROM probes
JOIN captures USING (capture_id)
GROUP BY workload, run, capture_id, name, table_number, frame_id
ORDER BY workload, run, name, capture_id, table_number, frame_id
