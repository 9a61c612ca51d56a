"""The contract between the time loop and a rule, and the pieces that kernels share."""
