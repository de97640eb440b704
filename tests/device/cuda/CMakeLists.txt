# Compiles a file of kernels for the host, as the object library `target`.
function(accsplit_double_kernels target file)
  add_library(${target} OBJECT double_kernel.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE KERNEL_FILE="${file}")
  target_compile_options(${target} PRIVATE -O1 -fno-sanitize=all -fsanitize=thread
                         -Wno-unknown-pragmas)
endfunction()

# A program that links this has the CUDA back end within it, on the double.
file(GLOB sources CONFIGURE_DEPENDS double_*.cpp)
list(FILTER sources EXCLUDE REGEX "double_kernel.cpp$")
add_library(accsplit_cuda_double STATIC ${sources})
# A sanitizer would lose track of the stack.
set_source_files_properties(double_fibers.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(accsplit_cuda_double PUBLIC accsplit_cuda_host accsplit_device BLAS::BLAS)
target_link_options(accsplit_cuda_double INTERFACE LINKER:--undefined=accsplit_cuda_open
                    LINKER:--export-dynamic-symbol=accsplit_cuda_open LINKER:--export-dynamic-symbol=cusolverDn*)
file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/device/cuda/*.cu")
foreach(file IN LISTS kernels)
  cmake_path(GET file STEM name)
  accsplit_double_kernels(accsplit_double_${name} "${file}")
  target_sources(accsplit_cuda_double PRIVATE $<TARGET_OBJECTS:accsplit_double_${name}>)
endforeach()

accsplit_test(failure_test.c accsplit_cuda_double)

accsplit_double_kernels(accsplit_planted_kernels "${CMAKE_CURRENT_SOURCE_DIR}/planted_kernels.cu")
add_library(accsplit_planted STATIC planted.c $<TARGET_OBJECTS:accsplit_planted_kernels>)
target_link_libraries(accsplit_planted PUBLIC accsplit_cuda_double accsplit_test_support)
accsplit_test(planted_test.c accsplit_planted accsplit_cuda_double)
accsplit_test(planted_graphs_test.c accsplit_planted accsplit_cuda_double)

accsplit_test(module_test.sh)
set_property(TEST device.cuda.module APPEND PROPERTY ENVIRONMENT MODULE=$<TARGET_FILE:accsplit_cuda>
             NVCC=${CUDAToolkit_NVCC_EXECUTABLE} TOOLKIT_VERSION=${CUDAToolkit_VERSION})

accsplit_test(scope_test.c accsplit_cuda_double)

accsplit_test(solver_test.c)
target_sources(test.device.cuda.solver PRIVATE "${PROJECT_SOURCE_DIR}/device/cuda/solver.c")
target_include_directories(test.device.cuda.solver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
cmake_path(GET CUDA_cusolver_LIBRARY PARENT_PATH folder)
set_property(TEST device.cuda.solver APPEND PROPERTY ENVIRONMENT_MODIFICATION
             LD_LIBRARY_PATH=path_list_prepend:${folder})
