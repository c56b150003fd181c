loaded("benchmarks",[]);
