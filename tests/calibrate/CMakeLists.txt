accsplit_test(timing_test.c)
accsplit_test(calibration_run_test.c)
accsplit_test(sharing_test.c)
accsplit_test(simulated_test.c)
