-- Each session, with the kind of player who played it.
-- outcome: As in `sessions`.
-- who: `person`, `model` (a language model), `program` (scripted play) or `bot`.

SELECT
    game, session_id, player_id, outcome,
    CASE
        WHEN source = 'simulated' THEN 'bot'
        WHEN source = 'scripted' THEN 'program'
        WHEN player_id IN (SELECT player_id FROM model_players) THEN 'model'
        WHEN game IN (SELECT game FROM eval_logs) THEN 'model'
        ELSE 'person'
    END AS who
FROM sessions
