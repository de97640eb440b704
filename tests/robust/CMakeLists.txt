# ROUNDS, in the environment, makes the seeded tests that many times as long.
accsplit_test(damage_test.c)
accsplit_test(sharing_test.c)
accsplit_threads_test(robust.sharing test.robust.sharing)
accsplit_test(interface_test.c)
accsplit_test(allocation_test.c)
target_link_options(test.robust.allocation PRIVATE LINKER:--wrap=calloc,--wrap=reallocarray)
accsplit_test(killing_test.sh)

# Without libFuzzer, the harness runs on the inputs that are kept.
accsplit_test(fuzz/corpus_test.c)
target_sources(test.robust.fuzz.corpus PRIVATE fuzz/harness.c)
if(NOT ACCSPLIT_SANITIZE)
  accsplit_test(locale_test.sh)
  accsplit_test(released_test.sh)
endif()
