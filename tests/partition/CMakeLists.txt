accsplit_test(split_test.c)
accsplit_test(adapting_test.c)
accsplit_test(tracker_test.c)
accsplit_add_subdirectories()
