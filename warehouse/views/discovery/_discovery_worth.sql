-- The last time that each search tried taking each thing away.
-- action: As in `discovery_path`.
-- target: As in `discovery_path`.
-- gain: As in `discovery_path`.
-- gain_lo: As in `discovery_path`.
-- gain_hi: As in `discovery_path`.
-- gain_per_decision: As in `discovery_path`.
-- split_half: As in `discovery_path`.

SELECT run_id, action, target, gain, gain_lo, gain_hi, gain_per_decision, split_half
FROM discovery_path
WHERE action <> 'add'
QUALIFY row_number() OVER (PARTITION BY run_id, action, target ORDER BY step DESC) = 1
