accsplit_test(strata_test.c)
accsplit_test(checkup_test.c)
accsplit_test(turns_test.c)
