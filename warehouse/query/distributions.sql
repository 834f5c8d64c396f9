-- Tails and quantiles of the normal, t, F and beta distributions, which DuckDB lacks. An upper tail is
-- `_sf` and its inverse `_isf`, as in SciPy. None holds a lambda: one that is stored in the 1.x file format
-- makes newer clients warn.
--
-- `f_sf`, `f_quantile`, `beta_quantile` and `student_isf` are subqueries. Give them columns or plain
-- expressions, not aggregates or window functions, and use their result's alias in a later step.

-- The normal quantiles behind two-sided 90% and 95% intervals.
CREATE MACRO z90() AS 1.6448536269514722::DOUBLE;
CREATE MACRO z95() AS 1.959963984540054::DOUBLE;

CREATE MACRO positive(x) AS CASE WHEN x > 0 AND isfinite(x::DOUBLE) THEN x::DOUBLE END;
CREATE MACRO polynomial(x, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12) AS
    c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * (c6
        + x * (c7 + x * (c8 + x * (c9 + x * (c10 + x * (c11 + x * c12)))))))))));

-- erfc for x >= 0, by the trapezoid rule with step 1/2 and its pole correction
-- (Chiarella and Reichel, 1968). Near zero the two cancel, so the series takes over.
CREATE MACRO erfc_term(n, x) AS exp(-n * n / 4) / (n * n / 4 + x * x);
CREATE MACRO erfc_positive(x) AS CASE
    WHEN x < 0.001 THEN 1 - 2 / sqrt(pi()) * (x - x * x * x / 3)
    ELSE x * exp(-x * x) / pi()
        * (erfc_term(0, x) / 2 + erfc_term(1, x) + erfc_term(2, x) + erfc_term(3, x)
            + erfc_term(4, x) + erfc_term(5, x) + erfc_term(6, x) + erfc_term(7, x)
            + erfc_term(8, x) + erfc_term(9, x) + erfc_term(10, x) + erfc_term(11, x))
        - CASE WHEN x < 2 * pi() THEN 2 / (exp(4 * pi() * x) - 1) ELSE 0 END
END;

-- The probability that a standard normal value exceeds z.
CREATE MACRO normal_sf(z) AS CASE
    WHEN z >= 0 THEN erfc_positive(z / sqrt(2)) / 2
    ELSE 1 - erfc_positive(-z / sqrt(2)) / 2
END;

-- The z that a standard normal value exceeds with probability p. With r = -2 ln p, sqrt(r) - z is
-- interpolated in r ^ -1/4 at 13 Chebyshev nodes, for p from 1e-300 to 1/2.
CREATE MACRO normal_tail_quantile(r) AS sqrt(r) - polynomial(
    pow(r, -0.25),
    -0.00256363071941, 0.152209629385, 5.48422443437, -15.3917180866, 38.6355643993,
    -87.7796363474, 164.299153099, -240.139478231, 263.44330644, -207.381745353,
    109.844121614, -34.9118142088, 5.0186724139
);
CREATE MACRO normal_isf(p) AS sign(0.5 - p) * normal_tail_quantile(-2 * ln(least(p, 1 - p)));

-- Student's quantile for a two-sided 95% interval, and NULL under one degree of freedom. Its logarithm
-- is interpolated in 1 / df at 13 Chebyshev nodes, so that df may be an aggregate.
CREATE MACRO t95(df) AS CASE WHEN df >= 1 THEN exp(polynomial(
    1 / df,
    0.672926096294, 1.21036522434, 0.707557241757, 0.152644370522, -0.236880295129,
    -0.0703059859922, 0.231653289907, -0.406217025686, 0.77608046981, -0.956600478393,
    0.678427792516, -0.259548529194, 0.0419882663999
)) END;

-- 1 / B(df / 2, 1 / 2). Where two values of lgamma would cancel, Stirling's series takes over.
CREATE MACRO student_constant(df) AS CASE
    WHEN df < 1000 THEN exp(lgamma(df / 2 + 0.5) - lgamma(df / 2)) / sqrt(pi())
    ELSE sqrt(df / 2 / pi()) * exp(-0.25 / df)
END;

-- The probability that Student's t lies between 0 and t, for t from -3 to 3: the integral of
-- cosh(u) ^ -df up to asinh(t / sqrt(df)), by the 16-point Gauss-Legendre rule, which symmetry halves.
CREATE MACRO student_kernel(node, t, df) AS pow(cosh(node * asinh(t / sqrt(df))), -df);
CREATE MACRO student_centre(t, df) AS student_constant(df) * asinh(t / sqrt(df)) * (
    0.189450610455069 * student_kernel(0.095012509837637, t, df)
    + 0.182603415044924 * student_kernel(0.281603550779259, t, df)
    + 0.169156519395003 * student_kernel(0.458016777657227, t, df)
    + 0.149595988816577 * student_kernel(0.617876244402644, t, df)
    + 0.124628971255534 * student_kernel(0.755404408355003, t, df)
    + 0.095158511682493 * student_kernel(0.865631202387832, t, df)
    + 0.062253523938647 * student_kernel(0.944575023073233, t, df)
    + 0.027152459411754 * student_kernel(0.989400934991650, t, df)
);

-- The probability that it exceeds t >= 3, by 16 levels of Gauss's continued fraction for the
-- hypergeometric function F(1/2, 1; df/2 + 1; -df / t^2).
CREATE MACRO student_level(k, t, df, rest) AS df + 2 * (k - 1) + (df + (k - 1)) / t * df / t * k / rest;
CREATE MACRO student_levels(k, t, df, rest) AS student_level(k, t, df,
    student_level(k + 1, t, df, student_level(k + 2, t, df, student_level(k + 3, t, df, rest))));
CREATE MACRO student_tail(t, df) AS student_constant(df) * pow(1 + t / df * t, (1 - df) / 2) * sqrt(df) / t
    / student_levels(1, t, df, student_levels(5, t, df, student_levels(9, t, df, student_levels(13, t, df, df + 32))));

-- The probability that Student's t exceeds t. More than a billion degrees of freedom would add only rounding.
CREATE MACRO student_sf(t, df) AS CASE
    WHEN df IS NULL OR df <= 0 OR isnan(df::DOUBLE) THEN NULL
    WHEN abs(t) < 3 THEN 0.5 - student_centre(t, least(df, 1e9))
    ELSE (t < 0)::INT + sign(t) * student_tail(abs(t), least(df, 1e9))
END;

-- The log density of y, where y is the logit of a Beta(a, b) value. It is concave, with its mode at ln(a / b).
CREATE MACRO logit_beta_kernel(y, a, b) AS a * y - (a + b) * ln(1 + exp(y));
CREATE MACRO logit_beta_log_density(y, a, b) AS logit_beta_kernel(y, a, b) - lgamma(a) - lgamma(b) + lgamma(a + b);

-- The double-exponential rule for an integral over s > 0 that decays like exp(-s) (Takahasi and Mori, 1974).
CREATE MACRO decay_rule() AS TABLE
    SELECT exp(u - exp(-u)) AS node, node * (1 + exp(-u)) / 10 AS weight
    FROM (SELECT i / 10 AS u FROM range(-30, 38) AS steps (i));

-- How far the log density goes to fall by about 1, from its slope and curvature at y.
CREATE MACRO logit_beta_scale(y, a, b) AS 1 / (abs(a - (a + b) / (1 + exp(-y))) + sqrt(a + b) / 2 / cosh(y / 2));

-- Mills's ratio, the lower tail over the density, for y up to the median. It aggregates the rows of `decay_rule`.
CREATE MACRO logit_beta_mills(y, a, b, scale) AS scale * sum(
    weight * exp(logit_beta_kernel(y - scale * node, a, b) - logit_beta_kernel(y, a, b))
);

-- The probability that such a logit is below y. Beyond the mode it is found from the other tail.
CREATE MACRO logit_beta_cdf(logit, alpha, beta) AS (
    WITH oriented AS (
        SELECT
            given_y > ln(given_a / given_b) AS mirrored,
            if(mirrored, -given_y, given_y) AS y,
            if(mirrored, given_b, given_a) AS a,
            if(mirrored, given_a, given_b) AS b,
            logit_beta_scale(y, a, b) AS scale
        FROM (VALUES (logit, positive(alpha), positive(beta))) AS given (given_y, given_a, given_b)
    ),

    integrated AS (
        SELECT mirrored, exp(logit_beta_log_density(y, a, b)) * logit_beta_mills(y, a, b, scale) AS tail
        FROM oriented, decay_rule()
        GROUP BY mirrored, y, a, b, scale
    )

    SELECT if(mirrored, 1 - tail, tail) FROM integrated
);

-- The logit that has a probability of up to 1/2 below it (side -1) or above it (side 1). Newton's method on
-- the log of the tail converges from any start, since that is concave. A step of 1e-6 leaves about its square.
CREATE MACRO logit_beta_quantile(alpha, beta, probability, side) AS (
    WITH RECURSIVE newton (given_side, log_p, a, b, y, step, steps) AS (
        SELECT
            given_side, ln(p),
            if(given_side > 0, given_b, given_a) AS a,
            if(given_side > 0, given_a, given_b) AS b,
            ln(a / b) - sqrt(-2 * ln(least(2 * p, 1)) * (1 / a + 1 / b)), 1::DOUBLE, 0
        FROM (VALUES (positive(alpha), positive(beta), positive(probability), side)) AS given (given_a, given_b, p, given_side)
        WHERE given_a + given_b + p IS NOT NULL
        UNION ALL
        SELECT given_side, log_p, a, b, y + change, change, steps + 1
        FROM (
            SELECT *, (log_p - logit_beta_log_density(y, a, b) - ln(mills)) * mills AS change
            FROM (
                SELECT given_side, log_p, a, b, y, steps, logit_beta_mills(y, a, b, scale) AS mills
                FROM (SELECT *, logit_beta_scale(y, a, b) AS scale FROM newton WHERE abs(step) > 1e-6 AND steps < 100), decay_rule()
                GROUP BY given_side, log_p, a, b, y, steps, scale
            )
        )
    )

    -- At a billion degrees of freedom, rounding keeps the steps above 1e-6.
    SELECT arg_max(if(given_side > 0, -y, y), steps) FROM newton WHERE abs(step) <= 1e-4
);

-- The quantiles of Beta(a, b), for shapes from 1/2 up, and of F(m, n), at the standard normal's quantile z.
CREATE MACRO logit_beta_at(a, b, z) AS logit_beta_quantile(a, b, erfc_positive(abs(z) / sqrt(2)) / 2, z);
CREATE MACRO beta_quantile(a, b, z) AS 1 / (1 + exp(-logit_beta_at(a, b, z)));
CREATE MACRO f_quantile(m, n, z) AS n / m * exp(logit_beta_at(m / 2, n / 2, z));

-- The probability that F(m, n) exceeds f.
CREATE MACRO f_sf(f, m, n) AS CASE
    WHEN f <= 0 THEN 1
    WHEN isinf(f::DOUBLE) THEN 0
    ELSE logit_beta_cdf(-ln(positive(m / n * f)), n / 2, m / 2)
END;

-- The t that Student's exceeds with probability p. Its square is F(1, df).
CREATE MACRO logit_beta_isf(a, b, p) AS logit_beta_quantile(a, b, least(p, 1 - p), 0.5 - p);
CREATE MACRO student_isf(p, df) AS CASE WHEN p = 0.5 THEN 0 ELSE sign(0.5 - p) * sqrt(positive(df)) * exp(
    logit_beta_isf(0.5, df / 2, 2 * least(p, 1 - p)) / 2
) END;

-- The probability of at most k successes in n trials, for p strictly between 0 and 1.
CREATE MACRO binomial_cdf(k, n, p) AS list_sum([
    exp(lgamma(n + 1) - lgamma(i + 1) - lgamma(n - i + 1) + i * ln(p) + (n - i) * ln(1 - p))
    FOR i IN range(k::BIGINT + 1)
]);
