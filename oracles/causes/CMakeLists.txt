# The fault models, which are part of lockstep_oracles.
