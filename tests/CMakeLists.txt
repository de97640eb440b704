# Each test program and script is one CTest test. One that cannot run here exits with 77.
add_library(accsplit_test_support STATIC support/simulated.c support/support.c)
target_link_libraries(accsplit_test_support PUBLIC accsplit_tools accsplit_dependency::cmocka)

function(accsplit_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
    "SOURCE=${PROJECT_SOURCE_DIR};BUILD=${PROJECT_BINARY_DIR};ASAN_OPTIONS=allocator_may_return_null=1")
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

foreach(path base/meter_test.c base/node_test.c model/fit_test.c partition/split_test.c
        db/choose_test.c db/publish_test.c formats/readers_test.c calibrate/timing_test.c
        calibrate/simulated_test.c calibrate/strata_test.c tools/recording_test.sh
        tools/bad_input_test.sh tools/host_test.sh)
  accsplit_test(${path})
endforeach()

accsplit_test(adapters/acc_aux_test.c accsplit_superlu)
accsplit_test_program(test.adapters.acc_aux64 adapters/acc_aux_test.c accsplit_superlu64)
accsplit_add_test(adapters.acc_aux64 test.adapters.acc_aux64)

accsplit_test_program(test.conformance calibrate/conformance_test.c)
target_compile_definitions(test.conformance PRIVATE OPEN_CUDA=cuda_load)
accsplit_add_test(conformance.pool1 test.conformance pool:1)
accsplit_add_test(conformance.pool3 test.conformance pool:3)
accsplit_add_test(conformance.cuda test.conformance cuda:0)
accsplit_add_test(tools.replay.pool bash "${CMAKE_CURRENT_SOURCE_DIR}/tools/replay_test.sh" pool:1)
accsplit_add_test(tools.replay.cuda bash "${CMAKE_CURRENT_SOURCE_DIR}/tools/replay_test.sh" cuda:0)
set_tests_properties(conformance.cuda tools.replay.cuda PROPERTIES LABELS gpu)
set_tests_properties(conformance.pool1 conformance.pool3 tools.host tools.replay.pool
                     tools.replay.cuda PROPERTIES RUN_SERIAL ON)

set_tests_properties(calibrate.simulated PROPERTIES COST 100) # the longest starts first

if(ACCSPLIT_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS calibrate/cuda/double_*)
  add_library(accsplit_cuda_double STATIC ${sources})
  target_link_libraries(accsplit_cuda_double PUBLIC accsplit_cuda_host accsplit_tools)
  accsplit_test(calibrate/cuda/failure_test.c accsplit_cuda_double)
  accsplit_test_program(test.conformance.double calibrate/conformance_test.c accsplit_cuda_double)
  target_compile_definitions(test.conformance.double PRIVATE OPEN_CUDA=accsplit_cuda_open)
  accsplit_add_test(conformance.double test.conformance.double cuda:0)
  set_property(TEST conformance.double APPEND PROPERTY ENVIRONMENT ACCSPLIT_TEST_NEEDS_GPU=1)
endif()

# The example is run by the package's test. Here it meets the warnings and the linter.
add_library(accsplit_example OBJECT ../examples/split.c)

# What is built with a sanitizer can only be linked into programs that are.
if(NOT ACCSPLIT_SANITIZE)
  accsplit_test(package/install_test.sh)
endif()

accsplit_add_subdirectories()
