-- Whether taking an option is a trait: the agreement, across players, between their odd and even
-- offers of it. Players with fewer than 4 offers are left out, and it needs 5 players.
-- basis: `raw` rates, or `adjusted`: less what a player with no leaning would have taken.
-- players: Those who count.
-- offers: The harmonic mean of their offers.
-- r: Pearson's correlation between the halves.
-- reliability: For all their offers, by the Spearman-Brown formula. 0 if r is not positive.
-- reliability_lo: Lower end of its 95% interval, by Fisher's transform.
-- reliability_hi: Upper end of that interval.
-- offers_needed: The offers a player needs for a reliability of 0.8. NULL if r is not positive.

WITH halves AS (
    SELECT
        run_id, kind, option, basis,
        odd_offered + even_offered AS offered,
        (odd_taken - odd_expected * (basis = 'adjusted')::INT) / odd_offered AS odd,
        (even_taken - even_expected * (basis = 'adjusted')::INT) / even_offered AS even
    FROM tendency_fits
    JOIN run_finishes USING (run_id)
    CROSS JOIN (VALUES ('raw'), ('adjusted')) AS bases (basis)
    WHERE even_offered >= 2
),

correlated AS (
    SELECT
        run_id, kind, option, basis,
        count(*) AS players,
        count(*) / sum(1 / offered) AS offers,
        CASE WHEN count(*) >= 5 THEN finite(corr(odd, even)) END AS r
    FROM halves
    GROUP BY run_id, kind, option, basis
)

SELECT
    *,
    spearman_brown(r) AS reliability,
    spearman_brown(pearson_bound(r, players, -1)) AS reliability_lo,
    spearman_brown(pearson_bound(r, players, 1)) AS reliability_hi,
    CASE WHEN r > 0 THEN ceil(2 * offers * (1 - r) / r) END AS offers_needed
FROM correlated
