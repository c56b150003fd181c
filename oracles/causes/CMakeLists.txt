# The fault models, which are part of lockstep_oracles.
target_sources(lockstep_oracles PRIVATE catalogue.cpp)
