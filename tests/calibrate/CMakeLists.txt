accsplit_test(timing_test.c)
accsplit_test(calibration_run_test.c)
accsplit_test(sharing_test.c)
accsplit_test(simulated_test.c)
set_tests_properties(calibrate.simulated PROPERTIES COST 100) # the longest starts first
