add_library(accsplit_run_client STATIC accounts.c definitions.c owner.c settings.c)
target_link_libraries(accsplit_run_client PUBLIC accsplit_formats Threads::Threads)
add_dependencies(accsplit_run_client accsplit)
