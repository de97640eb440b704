# The Kokkos connector's overhead, and the empty connector that it is held against. Not installed.
add_library(accsplit_ktimer_empty MODULE empty.c)
add_executable(accsplit_ktimer_bench main.c)
set_target_properties(accsplit_ktimer_bench PROPERTIES OUTPUT_NAME accsplit-ktimer-bench)
target_link_libraries(accsplit_ktimer_bench PRIVATE accsplit_calibrate)
target_compile_definitions(accsplit_ktimer_bench PRIVATE
  EMPTY_CONNECTOR="$<TARGET_FILE:accsplit_ktimer_empty>" CONNECTOR="$<TARGET_FILE:accsplit_ktimer>")
add_dependencies(accsplit_ktimer_bench accsplit_ktimer_empty accsplit_ktimer)
