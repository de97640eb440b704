# The man page and the bash completion are written from the subcommands' own tables of options.
add_executable(accsplit_manual main.c man_page.c completion.c)
set_target_properties(accsplit_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(accsplit_manual PRIVATE accsplit_commands)

set(page "${PROJECT_BINARY_DIR}/accsplit.1")
set(completion "${PROJECT_BINARY_DIR}/accsplit.bash")
add_custom_command(OUTPUT "${page}" "${completion}" DEPENDS accsplit_manual
                   COMMAND accsplit_manual "${page}" "${completion}" VERBATIM)
add_custom_target(accsplit_manual_files ALL DEPENDS "${page}" "${completion}")
install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${completion}" RENAME accsplit
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
