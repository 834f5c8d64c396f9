-- The lead of the highest-scoring reader over each of its rivals, in rho averaged over the traits.
-- Both read the same sessions, so the interval is that of Zou (2007) for two correlations that share a
-- variable. It adds the variation between training samples, and takes the traits' errors as independent.
-- board: `leaderboard`, or the id of a recovery run whose readers are ranked by themselves.
-- best_run_id: The run that scored the highest-scoring reader.
-- best_id: That reader.
-- place: The rival's rank, from 2.
-- lead: The first's rho less the rival's.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the number of rivals.
-- simultaneous_hi: Upper end of that interval.
-- verdict: On the rival: `behind`, `not distinguished`, or `undefined` if one of the two has no rho.

WITH scores AS MATERIALIZED (
    SELECT
        run_id, reader_id, trait, rho,
        rho - rho_bound(rho, n, -1) AS below,
        rho_bound(rho, n, 1) - rho AS above,
        pow(z95() * coalesce(training_sd, 0), 2) AS training
    FROM recovery
    WHERE split = 'test'
),

boards AS MATERIALIZED (
    SELECT game, 'leaderboard' AS board, run_id, reader_id, place FROM leaderboard WHERE place IS NOT NULL
    UNION ALL
    SELECT
        game, run_id, run_id, reader_id,
        row_number() OVER (PARTITION BY run_id ORDER BY whole_mean(rho) DESC NULLS LAST, reader_id)
    FROM scores
    JOIN run_starts USING (run_id)
    WHERE experiment = 'recovery'
    GROUP BY game, run_id, reader_id
),

pairs AS (
    SELECT rival.*, best.run_id AS best_run_id, best.reader_id AS best_id
    FROM boards AS rival
    JOIN boards AS best USING (game, board)
    WHERE best.place = 1 AND rival.place > 1
),

ranked AS MATERIALIZED (
    SELECT run_id, reader_id, trait, session_id, rank() OVER by_estimate + count(*) OVER by_estimate AS estimate_rank
    FROM scored_readings
    WHERE split = 'test' AND estimate IS NOT NULL
    WINDOW by_estimate AS (PARTITION BY run_id, reader_id, trait ORDER BY estimate)
),

agreements AS (
    SELECT board, b.run_id, b.reader_id, b.trait, finite(corr(a.estimate_rank, b.estimate_rank)) AS agreement
    FROM pairs
    JOIN ranked AS b USING (run_id, reader_id)
    JOIN ranked AS a
        ON a.run_id = best_run_id AND a.reader_id = best_id AND a.trait = b.trait AND a.session_id = b.session_id
    GROUP BY board, b.run_id, b.reader_id, b.trait
),

by_trait AS (
    SELECT
        pairs.*,
        a.rho - b.rho AS gap,
        -- The correlation between the two readers' sampling errors.
        least(coalesce(finite(
            ((agreement - a.rho * b.rho / 2) * (1 - a.rho ^ 2 - b.rho ^ 2 - agreement ^ 2) + agreement ^ 3)
                / ((1 - a.rho ^ 2) * (1 - b.rho ^ 2))
        ), 0), 1) AS shared,
        a.below ^ 2 + b.above ^ 2 - 2 * shared * a.below * b.above + a.training + b.training AS square_below,
        a.above ^ 2 + b.below ^ 2 - 2 * shared * a.above * b.below + a.training + b.training AS square_above
    FROM pairs
    JOIN scores AS b USING (run_id, reader_id)
    LEFT JOIN agreements USING (board, run_id, reader_id, trait)
    JOIN scores AS a ON a.run_id = best_run_id AND a.reader_id = best_id AND a.trait = b.trait
),

averaged AS (
    SELECT
        game, board, best_run_id, best_id, run_id, reader_id, place,
        whole_mean(gap) AS lead,
        sqrt(abs(whole_mean(square_below)) / count(*)) AS margin_below,
        sqrt(abs(whole_mean(square_above)) / count(*)) AS margin_above,
        count(*) OVER (PARTITION BY game, board) AS rivals
    FROM by_trait
    GROUP BY game, board, best_run_id, best_id, run_id, reader_id, place
)

SELECT
    game, board, best_run_id, best_id, run_id, reader_id, place, lead,
    lead - margin_below * factor AS simultaneous_lo,
    lead + margin_above * factor AS simultaneous_hi,
    CASE
        WHEN lead IS NULL THEN 'undefined'
        WHEN simultaneous_lo > 0 THEN 'behind'
        ELSE 'not distinguished'
    END AS verdict
FROM (SELECT *, bonferroni_factor(rivals) AS factor FROM averaged)
