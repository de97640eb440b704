cmake_minimum_required(VERSION 3.24)
project(accsplit VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Splits a sparse solver's updates between host and accelerator")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

add_subdirectory(formats)
if(ACCSPLIT_HAS_COMMAND)
  add_subdirectory(calibrate)
  add_subdirectory(tools)
endif()
add_subdirectory(adapters)
include(cmake/Package.cmake)

if(ACCSPLIT_HAS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
accsplit_report_features()
