-- How well each session's level suited its player. The band of 2.8 to 7.3 hits a minute is frozen.
-- hits_a_minute: Over the whole session.
-- survived: Whether it ended in anything but a LOSS.
-- in_band: Whether the player survived, at a rate inside the band.
-- flow_score: 0 inside the band, up to 1 outside it, and from 1 to 2 for a death. Lower is better.

SELECT session_id, value AS hits_a_minute, NOT lost AS survived, in_band, flow_score
FROM outcomes
WHERE game = 'shooter' AND game_version <> 'imported'
