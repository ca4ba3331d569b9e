-- The captures of the two runs that `pipeline compare` sets side by side.
-- One row per side and capture.
--
-- Columns:
--   side: base or new.
--   capture_id: The capture.
--   is_per_kernel: Whether it is compared by its kernels, for want of steps.
SELECT
  side,
  capture_id,
  list_contains(getvariable('per_kernel')::VARCHAR[], capture_id) AS is_per_kernel
FROM (
  SELECT 'base' AS side, unnest(getvariable('base_captures')::VARCHAR[]) AS capture_id
  UNION ALL
  SELECT 'new', unnest(getvariable('new_captures')::VARCHAR[])
)
