# Builds against an installed accsplit: cmake -S examples -B DIR -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.16)
project(accsplit_examples LANGUAGES C)

find_package(accsplit REQUIRED)
add_executable(split split.c)
target_link_libraries(split PRIVATE accsplit::accsplit)

add_executable(split_static split.c)
target_link_libraries(split_static PRIVATE accsplit::accsplit_static)

find_package(LAPACK)
if(LAPACK_FOUND AND TARGET accsplit::accsplit_exec)
  add_executable(block_lu block_lu.c)
  target_link_libraries(block_lu PRIVATE accsplit::accsplit_exec ${LAPACK_LIBRARIES} m)

  # The executor finds the program's BLAS, which this one does not call itself.
  add_executable(sparse_lu sparse_lu.c)
  target_link_options(sparse_lu PRIVATE LINKER:--no-as-needed)
  target_link_libraries(sparse_lu PRIVATE accsplit::accsplit_exec ${LAPACK_LIBRARIES})
endif()
