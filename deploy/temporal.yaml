# Temporal's dynamic config. These two make an activity start sooner.
history.transferProcessorMaxPollRPS:
  - value: 1000
system.enableActivityEagerExecution:
  - value: true
