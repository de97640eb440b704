# The Kokkos connector's overhead, and the empty connector that it is held against. Not installed.
add_library(accsplit_ktimer_empty MODULE empty.c)
add_executable(accsplit_ktimer_bench main.c)
# It finds the connectors relative to itself, so that it runs from a bundle on another node.
set_target_properties(accsplit_ktimer_bench PROPERTIES
  OUTPUT_NAME accsplit-ktimer-bench BUILD_RPATH "$ORIGIN/../lib")
target_link_libraries(accsplit_ktimer_bench PRIVATE accsplit_calibrate)
target_compile_definitions(accsplit_ktimer_bench PRIVATE
  EMPTY_CONNECTOR="$<TARGET_FILE_NAME:accsplit_ktimer_empty>"
  CONNECTOR="$<TARGET_FILE_NAME:accsplit_ktimer>")
add_dependencies(accsplit_ktimer_bench accsplit_ktimer_empty accsplit_ktimer)
