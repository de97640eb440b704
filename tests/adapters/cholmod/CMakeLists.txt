if(NOT TARGET accsplit_cholmod OR NOT cholmod_FOUND)
  return()
endif()
find_library(suitesparseconfig_LIBRARY suitesparseconfig REQUIRED)
set(cholmod accsplit_dependency::cholmod "${suitesparseconfig_LIBRARY}" m Threads::Threads
    ${CMAKE_DL_LIBS})
set(cases abi_check.c cases.c faults.c problem.c solves.c transcript.c)

# The private module, with the spy in front of each function that it names in a SPY_ON.
accsplit_adapter_module(test.cholmod_spy)
target_sources(test.cholmod_spy PRIVATE spy.c)
file(STRINGS spy.c wrapped REGEX "^SPY_ON\\(")
list(TRANSFORM wrapped REPLACE "SPY_ON.([a-z_]+).*" "LINKER:--wrap=\\1")
target_link_options(test.cholmod_spy PRIVATE ${wrapped})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS spy.c)

# Adds adapters.cholmod.NAME, which runs SCRIPT_test.sh with ARGN.
function(cholmod_test name script)
  accsplit_add_test(adapters.cholmod.${name} bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.sh" ${ARGN})
  set_property(TEST adapters.cholmod.${name} APPEND PROPERTY ENVIRONMENT
    SPY=$<TARGET_FILE:test.cholmod_spy>
    FAILING_MALLOC=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtest.failing_malloc.so
    CC=${CMAKE_C_COMPILER} CHOLMOD_INCLUDE=${cholmod_INCLUDE_DIR})
endfunction()

add_executable(test.cholmod_cases_linked ${cases})
target_link_options(test.cholmod_cases_linked PRIVATE LINKER:--no-as-needed)
target_link_libraries(test.cholmod_cases_linked PRIVATE accsplit_cholmod ${cholmod})
add_dependencies(test.cholmod_cases_linked test.cholmod_spy)
cholmod_test(linked linked direct pivots strange turns solves changed)
cholmod_test(threads linked threads)
accsplit_threads_test(adapters.cholmod.threads test.cholmod_cases_linked)

add_executable(test.cholmod_orderings_linked orderings.c transcript.c)
target_link_options(test.cholmod_orderings_linked PRIVATE LINKER:--no-as-needed)
target_link_libraries(test.cholmod_orderings_linked PRIVATE accsplit_cholmod ${cholmod})
cholmod_test(orderings.linked orderings linked)

# The rest load our libraries into programs that are built without a sanitizer.
if(ACCSPLIT_SANITIZE)
  return()
endif()
add_library(test.failing_malloc MODULE failing_malloc.c)
target_link_libraries(test.failing_malloc PRIVATE ${CMAKE_DL_LIBS})
add_executable(test.cholmod_cases ${cases})
add_executable(test.cholmod_cases_wide ${cases})
target_compile_definitions(test.cholmod_cases_wide PRIVATE WIDE)
add_executable(test.cholmod_poisson "${PROJECT_SOURCE_DIR}/examples/cholmod_poisson.c")
add_executable(test.cholmod_timer timer.c)
add_executable(test.cholmod_whole_timer whole_timer.c)
add_executable(test.cholmod_guest guest.c)
set_target_properties(test.cholmod_guest PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
add_library(test.blas_wrapper MODULE wrapper.c)
foreach(program cases cases_wide guest poisson timer whole_timer)
  target_link_libraries(test.cholmod_${program} PRIVATE ${cholmod})
endforeach()
add_executable(test.cholmod_plugins plugins.c)
target_link_libraries(test.cholmod_plugins PRIVATE ${CMAKE_DL_LIBS})

cholmod_test(pool debian pool:1)
cholmod_test(cuda debian cuda:0)
set_tests_properties(adapters.cholmod.cuda PROPERTIES LABELS gpu)
cholmod_test(choices choices)
cholmod_test(solves solves)
cholmod_test(conda conda)
cholmod_test(guest guest)
set_property(TEST adapters.cholmod.guest APPEND PROPERTY ENVIRONMENT
  WRAPPER=$<TARGET_FILE:test.blas_wrapper>)

add_executable(test.cholmod_orderings_wide orderings.c transcript.c)
target_compile_definitions(test.cholmod_orderings_wide PRIVATE WIDE)
target_link_libraries(test.cholmod_orderings_wide PRIVATE ${cholmod})
cholmod_test(orderings.debian orderings debian)
cholmod_test(orderings.conda orderings conda)
foreach(caller octave cvxopt sksparse)
  cholmod_test(orderings.${caller} ordered_callers ${caller})
endforeach()

cholmod_test(symbolic symbolic "${cholmod_LIBRARY}")
cholmod_test(octave callers octave)
cholmod_test(cvxopt callers cvxopt)
