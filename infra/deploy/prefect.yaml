# The flows of `playtell serve`, on a work pool instead. With Prefect pointed at your server,
# and PLAYTELL_WORKSPACE set to an absolute path on the worker (a run refuses any other), from this folder:
#   prefect work-pool create playtell --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool playtell
# `admission` tests the shooter. For your own game, add `game: /path/to/game.py` to its job.
# The worker needs playtell installed. Give it RAY_ADDRESS to play on a cluster.
name: playtell
pull: []

definitions:
  common: &common
    work_pool: {name: playtell}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    parameters:
      job: {workspace: "{{ $PLAYTELL_WORKSPACE }}"}

deployments:
  - <<: *common
    name: admission
    entrypoint: flows.scheduled.admission
    schedules: [{cron: "0 3 * * *"}]
  - <<: *common
    name: reading
    entrypoint: flows.scheduled.reading
    parameters:
      job: {workspace: "{{ $PLAYTELL_WORKSPACE }}"}
      every_game: true
    schedules: [{interval: 900}]
  - <<: *common
    name: compaction
    entrypoint: flows.scheduled.compaction
    schedules: [{cron: "30 4 * * *"}]
  # To import a game's logs as they arrive, fill this in:
  # - <<: *common
  #   name: import
  #   entrypoint: flows.scheduled.importing
  #   parameters:
  #     job: {workspace: "{{ $PLAYTELL_WORKSPACE }}", game: saga}
  #     game: saga
  #     files: s3://logs/saga/
  #     mapping: {player: user, time: at, level: stage, won: cleared}
  #   schedules: [{interval: 3600}]
