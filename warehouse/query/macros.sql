-- NaN compares above every number in DuckDB, so an undefined statistic must become NULL.
CREATE MACRO finite(x) AS CASE WHEN isfinite(x) THEN x END;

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

-- The correlation of x and z with y held fixed, from those of x with y, x with z, and y with z.
CREATE MACRO partial_corr(xy, xz, yz) AS finite((xz - xy * yz) / sqrt(nullif(greatest((1 - xy * xy) * (1 - yz * yz), 0), 0)));

CREATE MACRO hypot(a, b) AS sqrt(a * a + b * b);
CREATE MACRO log_choose(n, k) AS lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);

-- One outcome's part of the Jensen-Shannon divergence, in nats, from its two probabilities.
CREATE MACRO half_term(p, q) AS CASE WHEN p > 0 THEN p * ln(2 * p / (p + q)) / 2 WHEN p = 0 THEN 0 END;
CREATE MACRO divergence_term(p, q) AS half_term(p, q) + half_term(q, p);

-- The binomial deviance, for each offer, of an observed rate p where the rate q was expected.
CREATE MACRO deviance_term(p, q) AS CASE WHEN p > 1e-12 AND q > 0 THEN 2 * p * ln(p / q) ELSE 0 END;
CREATE MACRO deviance(p, q) AS deviance_term(p, q) + deviance_term(1 - p, 1 - q);

-- One end of Student's 95% interval for the mean of a group.
CREATE MACRO student_bound(x, side) AS avg(x) + side * t95(count(x) - 1) * stddev_samp(x) / sqrt(count(x));

-- For a ratio of mean squares: the intraclass correlation in groups of k, and the reliability of a group's mean.
CREATE MACRO intraclass(f, k) AS (f - 1) / (f + k - 1);
CREATE MACRO reliability_of(f) AS CASE WHEN f > 1 THEN 1 - 1 / f WHEN f <= 1 THEN 0 END;

-- One end of a correlation's 95% interval, allowing for a further error with that standard deviation.
CREATE MACRO wider_bound(r, bound, sd) AS CASE WHEN sd IS NULL OR bound IS NULL THEN bound
    ELSE least(greatest(r + sign(bound - r) * hypot(bound - r, z95() * sd), -1), 1)
END;

-- Admission's fixed thresholds. Rounding keeps a value that is exactly on a threshold from failing by one bit.
CREATE MACRO is_monotone(forward_rho, reversal_p) AS coalesce(round(forward_rho, 12) >= 0.6 AND reversal_p >= 0.05, false);
CREATE MACRO is_isolated(rho, rival_rho) AS coalesce(round(abs(rho) - rival_rho, 12) >= 0.2, false);
CREATE MACRO is_separable(levels) AS coalesce(levels >= 3, false);
CREATE MACRO verdict_of(monotone, isolated, separable) AS CASE
    WHEN NOT (monotone AND separable) THEN 'rejected'
    WHEN NOT isolated THEN 'non-identifiable'
    ELSE 'admitted'
END;

-- Bonferroni's correction: the factor that widens each of several normal 95% intervals so that all hold together.
CREATE MACRO bonferroni_factor(tests) AS normal_isf(0.025 / greatest(tests, 1)) / z95();
CREATE MACRO widened(value, bound, factor) AS value + (bound - value) * factor;

-- The verdict on a difference, by whether its interval lies wholly above zero, wholly below it, or neither.
CREATE MACRO sign_verdict(lo, hi, if_above, if_below) AS CASE
    WHEN lo > 0 THEN if_above
    WHEN hi < 0 THEN if_below
    ELSE 'not distinguished'
END;

-- Half the width of a count's predictive interval, which is simultaneous over that many checks at 95%.
-- The added 1.5 is a continuity correction that also allows for the skew in the count of a rare behaviour.
CREATE MACRO predictive_margin(variance, checks) AS normal_isf(0.025 / checks) * sqrt(variance) + 1.5;

-- The sample size at which Fisher's z for a correlation of r is expected to be z standard errors from zero.
CREATE MACRO people_to_find(r, z) AS ceil((z / atanh(r)) ^ 2 + 3)::BIGINT;
