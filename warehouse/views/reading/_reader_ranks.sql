-- The readers that have current readings of each game, ranked from the best. This is the only definition of "best".
-- `likelihood` comes first, then `posterior`, then the rest, and `skill` last. Among those, pooled readers come before unpooled ones,
-- and then the model with more evidence comes first.
-- reader_rank: The reader's rank, where 1 is the best.
-- reads_logs: Whether the reader has read imported decisions.
-- lost_to: The model that has significantly more evidence than this reader's model, if there is one.

WITH readers AS (
    SELECT game, reader_id, max(game_version) AS game_version, bool_or(split = 'imported' AND reader_id <> 'skill') AS reads_logs
    FROM run_readers
    JOIN current_runs USING (run_id)
    GROUP BY game, reader_id
),

policies AS (
    SELECT game, game_version, unnest(names) AS policy, generate_subscripts(names, 1) AS position
    FROM (SELECT game, game_version, from_json(json_extract(spec, '$.policies'), '["VARCHAR"]') AS names FROM games)
),

-- A reader's id names its policy, unless that is the game's first.
named AS (
    SELECT game, game_version, reader_id, reads_logs, policy
    FROM readers
    LEFT JOIN (SELECT DISTINCT reader_id, reader FROM reader_configs) USING (reader_id)
    LEFT JOIN policies USING (game, game_version)
    QUALIFY row_number() OVER (
        PARTITION BY game, reader_id
        ORDER BY if(starts_with(reader_id || '-', reader || '-' || policy || '-'), len(policy), 0) DESC, position
    ) = 1
),

-- The interval is widened for the number of rival models (Bonferroni), as it is in the printed findings.
models AS (
    SELECT
        game, game_version, policy, place,
        CASE WHEN evidence_verdict = 'worse' THEN arg_min(policy, place) OVER (PARTITION BY run_id) END AS lost_to
    FROM _model_verdicts
    JOIN run_starts USING (run_id, game)
),

-- Forgetting a player erases the comparison, but not this record of its winner.
choices AS (
    SELECT game, game_version, json_extract_string(settings, '$.policy') AS policy, true AS is_chosen
    FROM latest_runs
    WHERE experiment = 'model-choice'
)

SELECT
    game, game_version, reader_id, policy, reads_logs, lost_to,
    row_number() OVER (
        PARTITION BY game
        ORDER BY
            reader_id = 'skill', NOT starts_with(reader_id, 'likelihood'), NOT starts_with(reader_id, 'posterior'),
            contains(reader_id, '-unpooled'), place NULLS LAST, is_chosen NULLS LAST, reader_id
    ) AS reader_rank
FROM named
LEFT JOIN models USING (game, game_version, policy)
LEFT JOIN choices USING (game, game_version, policy)
