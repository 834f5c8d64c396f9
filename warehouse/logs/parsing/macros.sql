-- Macros for reading a log's cells. They exist only during an import.
CREATE MACRO cell(x) AS nullif(nfc_normalize(trim(x)), '');
-- Any run of spaces in a name is one space, whatever their kind.
CREATE MACRO tidy(x) AS nullif(trim(regexp_replace(regexp_replace(x, '[\x{200b}\x{feff}]', '', 'g'), '\p{Zs}+', ' ', 'g')), '');
-- A name without its case, spaces, hyphens and underscores.
CREATE MACRO letters(x) AS regexp_replace(lower(x), '[\s_-]+', '', 'g');
-- A cell as an error message quotes it.
CREATE MACRO said(x) AS '''' || left(x, 60) || '''';
-- NULL for the usual spellings of a missing value.
CREATE MACRO known(x) AS
    CASE WHEN NOT regexp_full_match(x, '(?i)#?n/?a|nan|null|-|\\n|-?inf(inity)?|#[a-z/0]+[!?]') THEN x END;
CREATE MACRO yes(x) AS CASE
    WHEN lower(x) IN ('1', 'true', 'yes', 't', 'y', 'x', '1.0', '1,0', '1.00', '1,00') THEN true
    WHEN lower(x) IN ('0', 'false', 'no', 'f', 'n', '0.0', '0,0', '0.00', '0,00') THEN false
END;
-- Yes or no, or one of the words that logs have for how an attempt ended.
CREATE MACRO is_win(x) AS coalesce(yes(x), CASE
    WHEN regexp_full_match(x, '(?i)won|win|victory|pass(ed)?|success|correct|right|clear(ed)?|solved|completed?') THEN true
    WHEN regexp_full_match(x, '(?i)lost|loss|lose|defeat|fail(ed|ure)?|incorrect|wrong') THEN false
END);
-- What a spreadsheet's row of sums has in place of a player's name.
CREATE MACRO is_total(x) AS regexp_full_match(x, '(?i)((grand |sub-?)?totals?|sum):?');
-- A table that has passed through floating-point numbers writes level 12 as 12.0.
CREATE MACRO without_point_zero(x) AS regexp_replace(x, '^(\d+)\.0+$', '\1');
-- A number without its currency and spacing. Accounts write -5 as (5) or 5-.
CREATE MACRO bare(x) AS regexp_replace(
    translate(regexp_replace(x, '[$€£%'' \x{a0}\x{202f}]', '', 'g'), '−－．，０１２３４５６７８９', '--.,0123456789'),
    '^\(([\d.,]+)\)$|^([\d.,]+)-$', '-\1\2');
CREATE MACRO number(x) AS finite(try_cast(replace(bare(x), ',', '.') AS DOUBLE));
-- A flag may count the copies on offer.
CREATE MACRO on_offer(x) AS coalesce(yes(x), CASE WHEN regexp_full_match(x, '\d+([.,]0*)?') THEN number(x) > 0 END);
CREATE MACRO once_each(items) AS CASE WHEN len(list_distinct(items)) = len(items) THEN items
    ELSE list_filter(items, lambda x, i: x IS NOT NULL AND list_position(items, x) = i) END;
-- One character for each choice, so that a run of them can be searched for as text.
CREATE MACRO token(x) AS chr((256 + hash(x) % 50000)::INT);
-- Times are compared in whole microseconds, as they are stored.
CREATE MACRO instant(seconds) AS round(seconds::DOUBLE * 1e6);

-- Stored digests rest on these, so they can never change.
CREATE MACRO name_digest(parts) AS left(sha256(to_json(parts)), 20);
-- One spelling for what spreadsheets rewrite, so that a row saved again is still the same row.
CREATE MACRO canonical(x) AS regexp_replace(regexp_replace(regexp_replace(regexp_replace(
    replace(x, ',', '.'), '(\.\d*?)0+$', '\1'), '\.$', ''), '(?i)^(true|yes)$', '1'), '(?i)^(false|no)$', '0');
-- Unlike md5_number_lower, this is computed once for each distinct value in a row group.
CREATE MACRO short_digest(x) AS try_cast(md5_number(x) >> 64 AS UBIGINT);
CREATE MACRO cell_digest(name, x) AS coalesce(short_digest(name || '=' || canonical(x)), 0);
