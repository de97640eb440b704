accsplit_test(layout_test.sh)

# The examples are run by the package's test. Here they meet the warnings and the linter.
add_library(accsplit_example OBJECT ../../examples/split.c ../../examples/sparse_lu.c)

# What is built with a sanitizer can only be linked into programs that are.
if(NOT ACCSPLIT_SANITIZE)
  accsplit_test(install_test.sh)
  accsplit_test(languages_test.sh)
  accsplit_test(fortran_test.sh)
endif()

# For the benchmarks and the GPU checks.
find_package(LAPACK QUIET)
if(LAPACK_FOUND)
  add_executable(test.block_lu ../../examples/block_lu.c)
  target_link_libraries(test.block_lu PRIVATE accsplit_exec accsplit ${LAPACK_LIBRARIES} m)
endif()
