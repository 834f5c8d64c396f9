-- Each reader's estimates of the players who are not bots, in order within each trait.
-- estimate: As in `profiles`.
-- lo: As in `profiles`.
-- hi: As in `profiles`.
-- who: As in `_session_kinds`.
-- rank: From 1, for the lowest estimate among players of this kind.
-- percentile: The same, from 0 to 100.
-- median: Of those players' estimates.
-- unconverged: How many of them the sampler did not converge for. NULL for a reader that does not sample.

SELECT
    game, reader_id, who, trait, estimate, lo, hi,
    count(*) OVER same AS players,
    row_number() OVER (same ORDER BY estimate, player_id) AS rank,
    100 * (rank - 0.5) / players AS percentile,
    median(estimate) OVER same AS median,
    sum((NOT converged)::INT) OVER same AS unconverged
FROM profiles
JOIN (SELECT DISTINCT game, player_id, who FROM _session_kinds WHERE who <> 'bot') USING (game, player_id)
WHERE estimate IS NOT NULL
WINDOW same AS (PARTITION BY game, reader_id, who, trait)
