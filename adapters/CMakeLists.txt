# An adapter has a front (run/front.h), and a part in the one private module (run/module.h).
include(run/Adapter.cmake)
accsplit_add_subdirectories()

accsplit_adapter_module(accsplit_adapters)
accsplit_private(accsplit_adapters)
