accsplit_test(meter_test.c)
accsplit_test(node_test.c)
