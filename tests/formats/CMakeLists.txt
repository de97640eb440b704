accsplit_test(readers_test.c)
