foreach(name bad_input host inspect manual merge ranks recording report settings site thresholds)
  accsplit_test(${name}_test.sh)
endforeach()
accsplit_add_test(tools.replay.pool bash "${CMAKE_CURRENT_SOURCE_DIR}/replay_test.sh" pool:1)
accsplit_add_test(tools.replay.cuda bash "${CMAKE_CURRENT_SOURCE_DIR}/replay_test.sh" cuda:0)
set_tests_properties(tools.replay.cuda PROPERTIES LABELS gpu)
set_tests_properties(tools.host tools.replay.pool tools.replay.cuda PROPERTIES RUN_SERIAL ON)

# Open MPI, which the analysis starts, leaks.
if(ACCSPLIT_HAS_ANALYSIS AND NOT ACCSPLIT_SANITIZE)
  accsplit_test(advise_test.sh)
endif()
accsplit_test(table_test.c)
