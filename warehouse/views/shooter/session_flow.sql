-- How well each shooter session's level suited its player. The flow band is fixed at 2.8 to 7.3 hits a minute.
-- hits_a_minute: The hits taken a minute, over the whole session.
-- survived: Whether the session ended in anything but a LOSS.
-- in_band: Whether the player survived with a rate inside the band.
-- flow_score: How far the session was from the band: 0 inside it, up to 1 outside it, and from 1 to 2 for a death.
--   Lower is better.

SELECT session_id, value AS hits_a_minute, NOT lost AS survived, in_band, flow_score
FROM outcomes
WHERE game = 'shooter' AND game_version <> 'imported'
