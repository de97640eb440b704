# These load our libraries into programs that are built without a sanitizer.
if(NOT ACCSPLIT_HAS_SHIM OR ACCSPLIT_SANITIZE)
  return()
endif()
# The tests compile these themselves, in several ways. The target shows them to clang-tidy.
add_library(run_test_programs OBJECT around.c counter.c loader.c marker.c probe.c product.c
            team.c)
target_compile_definitions(run_test_programs PRIVATE _GNU_SOURCE)
target_link_libraries(run_test_programs PRIVATE OpenMP::OpenMP_C)
foreach(name IN ITEMS compare definitions old_libc probes process signals summary)
  accsplit_test(${name}_test.sh)
endforeach()
if(cholmod_FOUND)
  foreach(name IN ITEMS env first_use guest solvers)
    accsplit_test(${name}_test.sh)
  endforeach()
  set_property(TEST adapters.run.guest adapters.run.old_libc APPEND PROPERTY ENVIRONMENT
               CHOLMOD_INCLUDE=${cholmod_INCLUDE_DIR})
endif()
