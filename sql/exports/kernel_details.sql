-- torch_npu's kernel_details.csv, which is op_summary under other names.
-- One row per execution of an operator.
--
-- Columns:
--   Name: The op's name.
--   Type: The operator's type.
--   Accelerator Core: What ran it.
--   Start Time(us): When it began.
--   Duration(us): How long it took.
--   Wait Time(us): The gap since the row above ended, on whatever stream.
--   *: The columns of export_op_summary.
SELECT * RENAME (
  "Op Name" AS "Name",
  "OP Type" AS "Type",
  "Task Type" AS "Accelerator Core",
  "Task Start Time(us)" AS "Start Time(us)",
  "Task Duration(us)" AS "Duration(us)",
  "Task Wait Time(us)" AS "Wait Time(us)"
)
FROM export_op_summary
