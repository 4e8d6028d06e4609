# The lartune command, and the library of its parts that the tests also link.

find_sources(analyser_sources
  core/machine.c io/*.c io/*.cpp features/*.c features/*/*.c reorder/*.c select/*.c)
add_library(analyser STATIC ${analyser_sources} ${runtime_objects})
target_include_directories(analyser SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE})
target_link_libraries(analyser PUBLIC ${runtime_libraries} PkgConfig::ANALYSER_NEEDS)

find_sources(tool_sources tools/*.c)
add_executable(lartune ${tool_sources})
target_compile_definitions(lartune PRIVATE LARTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lartune PRIVATE analyser)

# The command looks for its models relative to itself.
find_sources(model_files models/cpu/*.json)
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/share/lartune/models)
foreach(model ${model_files})
  get_filename_component(name ${model} NAME)
  configure_file(${model} share/lartune/models/cpu/${name} COPYONLY)
endforeach()
