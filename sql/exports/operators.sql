-- Operators as the vendor spells them, so that no text is built per execution.
-- One row per distinct op.
--
-- Columns:
--   hf32: YES or NO.
--   input_shapes: In double quotes.
--   output_shapes: In double quotes.
--   *: The columns of operators.
SELECT
  * REPLACE (
    '"' || input_shapes || '"' AS input_shapes,
    '"' || output_shapes || '"' AS output_shapes
  ),
  CASE WHEN is_hf32 THEN 'YES' WHEN NOT is_hf32 THEN 'NO' END AS hf32
FROM operators
