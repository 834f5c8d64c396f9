-- NaN compares above every number in DuckDB, so an undefined statistic must become NULL.
CREATE MACRO finite(x) AS CASE WHEN isfinite(x) THEN x END;

-- erfc for x >= 0, which DuckDB lacks, by the trapezoid rule with step 1/2 and its pole correction
-- (Chiarella and Reichel, 1968). Near zero the two cancel, so the series takes over.
-- The terms are written out: a lambda stored in the 1.x file format makes newer clients warn.
CREATE MACRO erfc_term(n, x) AS exp(-n * n / 4) / (n * n / 4 + x * x);
CREATE MACRO erfc_positive(x) AS CASE
    WHEN x < 0.001 THEN 1 - 2 / sqrt(pi()) * (x - x * x * x / 3)
    ELSE x * exp(-x * x) / pi()
        * (erfc_term(0, x) / 2 + erfc_term(1, x) + erfc_term(2, x) + erfc_term(3, x)
            + erfc_term(4, x) + erfc_term(5, x) + erfc_term(6, x) + erfc_term(7, x)
            + erfc_term(8, x) + erfc_term(9, x) + erfc_term(10, x) + erfc_term(11, x))
        - CASE WHEN x < 2 * pi() THEN 2 / (exp(4 * pi() * x) - 1) ELSE 0 END
END;

-- The chance that a standard normal value exceeds z.
CREATE MACRO normal_sf(z) AS CASE
    WHEN z >= 0 THEN erfc_positive(z / sqrt(2)) / 2
    ELSE 1 - erfc_positive(-z / sqrt(2)) / 2
END;

-- The normal quantile behind two-sided 95% intervals.
CREATE MACRO z95() AS 1.959963984540054::DOUBLE;

-- One end (side -1 or 1) of a 95% interval for Spearman's rho: Fisher's transform with the
-- standard error of Bonett and Wright (2000).
CREATE MACRO rho_bound(rho, n, side) AS CASE
    WHEN n <= 3 THEN NULL
    WHEN abs(rho) >= 1 THEN sign(rho)
    ELSE tanh(atanh(rho) + side * z95() * sqrt((1 + rho * rho / 2) / (n - 3)))
END;

-- The mean of a group, or NULL if any of it is undefined.
CREATE MACRO whole_mean(x) AS CASE WHEN count(x) = count(*) THEN avg(x) END;

-- A feature's value, aggregated over its rows of `feature_terms` joined to `measures`.
CREATE MACRO term_sum(role, wanted, value) AS sum(CASE WHEN role = wanted THEN value END);
CREATE MACRO term_mean(role, wanted, value) AS
    term_sum(role, wanted, value) / nullif(term_sum(role, 'per', value), 0);
CREATE MACRO feature_value(form, scale, role, value) AS any_value(scale) * CASE any_value(form)
    WHEN 'total' THEN term_sum(role, 'count', value)
    WHEN 'ratio' THEN term_mean(role, 'count', value)
    WHEN 'spread' THEN sqrt(abs(
        term_mean(role, 'squares', value) - pow(term_mean(role, 'count', value), 2)
    ))
END;

-- One end (side -1 or 1) of Wilson's interval for a share, at the normal quantile z.
CREATE MACRO wilson(share, n, z, side) AS CASE WHEN 2 * share - 1 = side THEN share
    ELSE (share + z * z / (2 * n) + side * z * sqrt(share * (1 - share) / n + z * z / (4 * n * n)))
        / (1 + z * z / n)
END;

-- One end of a normal 95% interval for the mean of a group.
CREATE MACRO mean_bound(x, side) AS avg(x) + side * z95() * stddev_samp(x) / sqrt(count(x));

-- The quantile of Beta(a, b), for a, b >= 1, at the standard normal's quantile z, by Paulson's cube-root
-- transform of the F distribution. At z = ±1.645 it is within 0.01 of the exact value.
CREATE MACRO f_cube_root(u, v, z) AS
    ((1 - u) * (1 - v) + z * sqrt(pow(1 - u, 2) * v + pow(1 - v, 2) * u - u * v * z * z))
    / (pow(1 - v, 2) - v * z * z);
CREATE MACRO beta_quantile(a, b, z) AS 1 - b / (b + a * pow(f_cube_root(1 / (9 * a), 1 / (9 * b), z), 3));

-- The normal quantile behind two-sided 90% intervals.
CREATE MACRO z90() AS 1.6448536269514722::DOUBLE;

-- Student's quantile for a two-sided 95% interval: tabled to 4 degrees of freedom, and beyond that by
-- the Cornish-Fisher expansion, which is within 0.001.
CREATE MACRO t95(df) AS CASE
    WHEN df < 1 THEN NULL
    WHEN df <= 4 THEN ([12.706204736, 4.30265273, 3.182446305, 2.776445105]::DOUBLE[])[df::INT]
    ELSE z95() + (2.372271230 + (2.822498616 + (2.555849680 + 1.589534053 / df) / df) / df) / df
END;

CREATE MACRO hypot(a, b) AS sqrt(a * a + b * b);
CREATE MACRO log_choose(n, k) AS lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);

-- One outcome's part of the Jensen-Shannon divergence, in nats, from its two probabilities.
CREATE MACRO half_term(p, q) AS CASE WHEN p > 0 THEN p * ln(2 * p / (p + q)) / 2 WHEN p = 0 THEN 0 END;
CREATE MACRO divergence_term(p, q) AS half_term(p, q) + half_term(q, p);

-- The deviance, for each offer, of a rate p where q was expected.
CREATE MACRO deviance_term(p, q) AS CASE WHEN p > 1e-12 AND q > 0 THEN 2 * p * ln(p / q) ELSE 0 END;
CREATE MACRO deviance(p, q) AS deviance_term(p, q) + deviance_term(1 - p, 1 - q);

-- One end of Student's 95% interval for the mean of a group.
CREATE MACRO student_bound(x, side) AS avg(x) + side * t95(count(x) - 1) * stddev_samp(x) / sqrt(count(x));

-- The z that a standard normal value exceeds with chance p, for p up to 0.5, to within 0.0005
-- (Abramowitz and Stegun, 26.2.23).
CREATE MACRO tail_score(t) AS
    t - (2.515517 + (0.802853 + 0.010328 * t) * t) / (1 + (1.432788 + (0.189269 + 0.001308 * t) * t) * t);
CREATE MACRO normal_isf(p) AS tail_score(sqrt(-2 * ln(p)));

-- The F distribution's quantile at the standard normal's quantile z, and the intraclass correlation
-- for a ratio of mean squares from groups of k.
CREATE MACRO f_quantile(m, n, z) AS pow(f_cube_root(2 / (9 * m), 2 / (9 * n), z), 3);
CREATE MACRO intraclass(f, k) AS (f - 1) / (f + k - 1);

-- The chance that F exceeds f, by the same transform, and the reliability of a mean for that ratio.
CREATE MACRO f_score(root, u, v) AS ((1 - v) * root - (1 - u)) / sqrt(v * root * root + u);
CREATE MACRO f_sf(f, m, n) AS normal_sf(f_score(cbrt(f), 2 / (9 * m), 2 / (9 * n)));
CREATE MACRO reliability_of(f) AS CASE WHEN f > 1 THEN 1 - 1 / f WHEN f <= 1 THEN 0 END;

-- The chance that Student's t exceeds t >= 0, from the first two terms of Hill's (1970) expansion.
CREATE MACRO hill_score(y, a) AS sqrt(y) * (1 + (y + 3) / (48 * a * a));
CREATE MACRO student_sf(t, df) AS normal_sf(hill_score((df - 0.5) * ln(1 + t * t / df), df - 0.5));

-- The t that Student's exceeds with chance p, by the Cornish-Fisher expansion.
CREATE MACRO t_of(z, df) AS z + ((z ^ 3 + z) / 4 + ((5 * z ^ 5 + 16 * z ^ 3 + 3 * z) / 96
    + (3 * z ^ 7 + 19 * z ^ 5 + 17 * z ^ 3 - 15 * z) / 384 / df) / df) / df;
CREATE MACRO student_isf(p, df) AS t_of(normal_isf(p), df);

-- One end of a correlation's 95% interval, allowing for a further error with that standard deviation.
CREATE MACRO wider_bound(r, bound, sd) AS CASE WHEN sd IS NULL OR bound IS NULL THEN bound
    ELSE least(greatest(r + sign(bound - r) * hypot(bound - r, z95() * sd), -1), 1)
END;

-- Admission's frozen thresholds. Rounding keeps a value that is exactly on one from failing by one bit.
CREATE MACRO is_monotone(forward_rho, reversal_p) AS coalesce(round(forward_rho, 12) >= 0.6 AND reversal_p >= 0.05, false);
CREATE MACRO is_isolated(rho, rival_rho) AS coalesce(round(abs(rho) - rival_rho, 12) >= 0.2, false);
CREATE MACRO is_separable(levels) AS coalesce(levels >= 3, false);
CREATE MACRO verdict_of(monotone, isolated, separable) AS CASE
    WHEN NOT (monotone AND separable) THEN 'rejected'
    WHEN NOT isolated THEN 'non-identifiable'
    ELSE 'admitted'
END;
