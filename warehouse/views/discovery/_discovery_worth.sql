-- The last time that each search tried taking each thing away.

SELECT run_id, action, target, gain, gain_lo, gain_hi, gain_per_decision, split_half
FROM discovery_path
WHERE action <> 'add'
QUALIFY row_number() OVER (PARTITION BY run_id, action, target ORDER BY step DESC) = 1
