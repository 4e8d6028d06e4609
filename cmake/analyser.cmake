# The lartune command, and the library of its parts that the tests also link.

find_sources(analyser_sources
  core/machine.c io/*.c io/*.cpp features/*.c features/*/*.c reorder/*.c select/*.c)
add_library(analyser STATIC ${analyser_sources} ${runtime_objects})
target_include_directories(analyser SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE})
target_link_libraries(analyser PUBLIC ${runtime_libraries} PkgConfig::ANALYSER_NEEDS)
