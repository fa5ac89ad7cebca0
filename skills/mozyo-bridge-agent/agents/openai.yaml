interface:
  display_name: "mozyo"
  short_description: "Hand work to another agent in tmux, and answer it"
  default_prompt: "Use $mozyo-bridge-agent to record this work on its ticket and ask the other agent for a review."
policy:
  allow_implicit_invocation: true
