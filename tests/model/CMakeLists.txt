accsplit_test(derived_type_test.c)
accsplit_test(fit_test.c)
accsplit_test(pack_test.c)
