"""Teams: agents with roles, their monitoring and recovery, a task queue and pipelines."""
