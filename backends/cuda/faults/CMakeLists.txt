target_sources(lockstep_backends PRIVATE faults.cpp)
