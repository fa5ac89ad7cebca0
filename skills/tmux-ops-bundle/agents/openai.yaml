interface:
  display_name: "mozyo teams"
  short_description: "Work in a team of agents: tasks, reports, pipelines"
  default_prompt: "Use $tmux-ops-bundle to see how the team stands and queue this work for it."
policy:
  allow_implicit_invocation: true
