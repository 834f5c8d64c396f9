# The flows of `playtell serve`, on a work pool instead. With Prefect pointed at your server,
# and PLAYTELL_WORKSPACE set to an absolute path on the worker (a run refuses any other), from this folder:
#   prefect work-pool create playtell --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool playtell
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
    schedules: [{interval: 900}]
  - <<: *common
    name: compaction
    entrypoint: flows.scheduled.compaction
    schedules: [{cron: "30 4 * * *"}]
