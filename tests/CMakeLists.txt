# Each test program and script is one CTest test. One that cannot run here exits with 77.
add_library(accsplit_test_support STATIC support/plan_batches.c support/plan_machines.c
            support/plan_simulator.c
            support/simulated.c support/structures.c support/support.c)
target_link_libraries(accsplit_test_support PUBLIC accsplit_tools accsplit_dependency::cmocka)

set(built_features)
foreach(name IN LISTS accsplit_features)
  if(ACCSPLIT_HAS_${name})
    string(APPEND built_features "${name},")
  endif()
endforeach()

# Tests run side by side, so an OpenMP thread that spins while it waits would take another's core.
function(accsplit_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
    "SOURCE=${PROJECT_SOURCE_DIR};BUILD=${PROJECT_BINARY_DIR};FEATURES=${built_features};ASAN_OPTIONS=allocator_may_return_null=1;OMP_WAIT_POLICY=passive")
  if(accsplit_installed)
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installed)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "INSTALLED=${accsplit_installed}")
  endif()
endfunction()

function(accsplit_test_program target source)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE ${ARGN} accsplit_test_support)
endfunction()

# Adds FOLDER/NAME_test.c or .sh as the test FOLDER.NAME. ARGN is what a program links.
function(accsplit_test path)
  file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/tests" "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
  string(REGEX REPLACE "_test\\..*" "" name ${name})
  string(REPLACE "/" "." name ${name})
  if(path MATCHES "\\.sh$")
    accsplit_add_test(${name} bash "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
  else()
    accsplit_test_program(test.${name} ${path} ${ARGN})
    accsplit_add_test(${name} test.${name})
  endif()
endfunction()

# Marks a test, and what it runs, for the build with ThreadSanitizer. glibc trims its cache of ended
# threads' stacks under a lock that the sanitizer cannot see, so the cache is made too large for that.
add_custom_target(threads_tests)
function(accsplit_threads_test name)
  set_tests_properties(${name} PROPERTIES LABELS threads)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0x100000000
    "TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0:suppressions='${PROJECT_SOURCE_DIR}/tests/tsan.supp'")
  add_dependencies(threads_tests accsplit_runtime ${ARGN})
endfunction()

accsplit_add_subdirectories()
