accsplit_test(acc_aux_test.c accsplit_superlu)
accsplit_test_program(test.adapters.superlu.acc_aux64 acc_aux_test.c accsplit_superlu64)
accsplit_add_test(adapters.superlu.acc_aux64 test.adapters.superlu.acc_aux64)
