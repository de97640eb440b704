accsplit_test(choose_test.c)
accsplit_test(publish_test.c)
