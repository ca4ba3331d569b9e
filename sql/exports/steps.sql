-- The steps of torch_npu's files, under the framework's own numbers.
-- One row per step.
--
-- Columns:
--   step_id: The number that ends its label, as in ProfilerStep#5, or else its own.
--   *: The columns of chosen_steps.
SELECT
  *,
  coalesce(
    CASE WHEN source = 'framework' THEN try_cast(regexp_extract(label, '\d+$') AS BIGINT) END,
    step
  ) AS step_id
FROM chosen_steps
