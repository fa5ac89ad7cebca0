interface:
  display_name: "mozyo review"
  short_description: "A code review that both Claude and Codex agree on"
  default_prompt: "Use $codex-collab-review to review my current changes."
policy:
  allow_implicit_invocation: true
