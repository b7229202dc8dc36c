"""Evidence, the proof, regression checks against older specs, and the check of a branch in CI."""
