-- Operators as the vendor spells them, so that no text is built per execution.
-- One row per distinct op.
--
-- Columns:
--   hf32: YES or NO.
--   input_shapes: In double quotes, with 4294967295 for an unknown dimension.
--   output_shapes: As input_shapes.
--   *: The columns of operators.
SELECT
  * REPLACE (
    '"' || replace(input_shapes, '-1', '4294967295') || '"' AS input_shapes,
    '"' || replace(output_shapes, '-1', '4294967295') || '"' AS output_shapes
  ),
  CASE WHEN is_hf32 THEN 'YES' WHEN NOT is_hf32 THEN 'NO' END AS hf32
FROM operators
