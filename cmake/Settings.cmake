# Options, compiler settings, and where built files go.
include(GNUInstallDirs)

option(ACCSPLIT_WERROR "Treat warnings as errors" OFF)
set(ACCSPLIT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(ACCSPLIT_SITE_DB "" CACHE FILEPATH "The site-wide database (default: under the install prefix)")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
if(NOT ACCSPLIT_SITE_DB)
  set(ACCSPLIT_SITE_DB "${CMAKE_INSTALL_FULL_DATADIR}/accsplit/profiles.db")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installation, so that the command finds its modules in both.
set(ACCSPLIT_PRIVATE_DIR "${CMAKE_INSTALL_LIBDIR}/accsplit")
file(RELATIVE_PATH ACCSPLIT_PRIVATE_FROM_BIN "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBDIR}/accsplit")
cmake_path(SET ACCSPLIT_PRIVATE_BUILD_DIR NORMALIZE
           "${PROJECT_BINARY_DIR}/bin/${ACCSPLIT_PRIVATE_FROM_BIN}")
cmake_path(GET ACCSPLIT_PRIVATE_BUILD_DIR PARENT_PATH CMAKE_LIBRARY_OUTPUT_DIRECTORY)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# Without fused multiply-adds, the same profile gives the same split on any CPU.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno;-fopenmp-simd>")
if(ACCSPLIT_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(ACCSPLIT_SANITIZE)
  set(ACCSPLIT_SANITIZE_FLAGS -fsanitize=${ACCSPLIT_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${ACCSPLIT_SANITIZE_FLAGS}>")
  add_link_options(${ACCSPLIT_SANITIZE_FLAGS})
endif()

# Adds each folder below the current one that has a CMakeLists.txt.
macro(accsplit_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endmacro()

# The command, and the modules and helpers that it loads.
add_custom_target(accsplit_runtime)

# Installs a module or helper where only accsplit itself looks.
function(accsplit_private target)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${ACCSPLIT_PRIVATE_BUILD_DIR}"
    RUNTIME_OUTPUT_DIRECTORY "${ACCSPLIT_PRIVATE_BUILD_DIR}"
    INSTALL_RPATH "$ORIGIN/..")
  add_dependencies(accsplit_runtime ${target})
  install(TARGETS ${target} DESTINATION "${ACCSPLIT_PRIVATE_DIR}")
endfunction()

# Installs a library that users link, with its pkg-config file. ARGN is its extra compiler flags.
function(accsplit_public target description)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_library(accsplit::${target} ALIAS ${target})
  install(TARGETS ${target} EXPORT accsplit)
  file(RELATIVE_PATH include_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
       "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(JOIN ARGN " " flags)
  configure_file("${PROJECT_SOURCE_DIR}/cmake/library.pc.in" "${PROJECT_BINARY_DIR}/${target}.pc" @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${target}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
