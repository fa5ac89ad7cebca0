"""`mozyo review`: two models review a change apart, argue, and publish what both accept."""
