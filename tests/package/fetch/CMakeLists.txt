# A solver's project that fetches accsplit from the git repository at URL.
cmake_minimum_required(VERSION 3.24)
project(solver LANGUAGES C)

include(FetchContent)
FetchContent_Declare(accsplit GIT_REPOSITORY "${URL}" GIT_TAG HEAD)
FetchContent_MakeAvailable(accsplit)

add_executable(split "${accsplit_SOURCE_DIR}/examples/split.c")
target_link_libraries(split PRIVATE accsplit::accsplit)
set_target_properties(split PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS split)
