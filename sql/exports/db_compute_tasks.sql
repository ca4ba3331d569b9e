-- COMPUTE_TASK_INFO in msprof's database.
-- One row per execution of an op, other than collectives and the AI CPU kernels that issue them.
--
-- Columns:
--   capture_id: The capture; not in the table.
--   name: The op's name.
--   globalTaskId: Its row in TASK.
--   blockNum: Blocks on the main kind of core; 0 if unknown.
--   mixBlockNum: Blocks on the other kind; 0 if unknown.
--   taskType: What ran it.
--   opType: The operator's type.
--   inputFormats: Joined by semicolons.
--   inputDataTypes: Joined by semicolons.
--   inputShapes: In double quotes.
--   outputFormats: Joined by semicolons.
--   outputDataTypes: Joined by semicolons.
--   outputShapes: In double quotes.
--   attrInfo: The operator's attributes.
--   opState: static or dynamic.
--   hf32Eligible: YES or NO.
--   gridDim: Unknown.
--   blockDim: Unknown.
SELECT
  capture_id,
  ops.name,
  op_id AS globalTaskId,
  coalesce(ops.block_count, 0) AS blockNum,
  coalesce(ops.mix_block_count, 0) AS mixBlockNum,
  spelled.task_type AS taskType,
  spelled.op_type AS opType,
  spelled.input_formats AS inputFormats,
  spelled.input_dtypes AS inputDataTypes,
  spelled.input_shapes AS inputShapes,
  spelled.output_formats AS outputFormats,
  spelled.output_dtypes AS outputDataTypes,
  spelled.output_shapes AS outputShapes,
  coalesce(spelled.attributes, '') AS attrInfo,
  spelled.op_state AS opState,
  hf32 AS hf32Eligible,
  NULL::VARCHAR AS gridDim,
  NULL::VARCHAR AS blockDim
FROM ops
JOIN export_operators AS spelled USING (capture_id, operator_id)
ANTI JOIN collectives USING (capture_id, op_id)
WHERE NOT ends_with(coalesce(spelled.name, ''), 'AicpuKernel')
