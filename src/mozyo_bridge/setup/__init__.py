"""Setting up and checking a machine and a project: rules, scaffold, skills, permissions, doctor."""
