-- How often each kind of player took each option. Of a yes and a no, only the yes is kept, since it says it all.
-- who: As in `_session_kinds`.
-- usual: The share of their offers that were taken.

SELECT game, who, kind, option, sum(taken) / sum(offered) AS usual
FROM choice_counts
JOIN (SELECT session_id, game, player_id FROM sessions) USING (session_id)
JOIN _listed_players USING (game, player_id)
WHERE is_peer
GROUP BY game, who, kind, option
QUALIFY count(*) OVER (PARTITION BY game, who, kind) <> 2 OR row_number() OVER (
    PARTITION BY game, who, kind ORDER BY option IN ('declined', 'hold', 'ignore', 'leave'), option
) = 1
