# It calls the shared library, so its answers are those that a solver gets.
add_library(accsplit_sqlite MODULE extension.c)
target_include_directories(accsplit_sqlite PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(accsplit_sqlite PRIVATE accsplit)
install(TARGETS accsplit_sqlite DESTINATION "${CMAKE_INSTALL_LIBDIR}")
