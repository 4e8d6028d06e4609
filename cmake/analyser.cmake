# The lartune command, and the library of its parts that the tests also link.

find_sources(analyser_sources
  core/machine.c io/*.c io/*.cpp features/*.c features/*/*.c reorder/*.c
  generate/*.c select/*.c)
add_library(analyser STATIC ${analyser_sources} ${runtime_objects})
target_include_directories(analyser SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE})
target_link_libraries(analyser PUBLIC ${runtime_libraries} PkgConfig::ANALYSER_NEEDS ${METIS})

find_sources(tool_sources tools/*.c)
add_executable(lartune ${tool_sources})
target_compile_definitions(lartune PRIVATE LARTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lartune PRIVATE analyser)
set_target_properties(lartune PROPERTIES BUILD_RPATH $ORIGIN/../lib)

# The command looks for its models and machines relative to itself.
find_sources(data_files models/*/*.json machines/*.json)
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/share/lartune)
foreach(file ${data_files})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
  configure_file(${file} share/lartune/${name} COPYONLY)
endforeach()

foreach(name analysis_time load_time read_time)
  add_executable(${name} bench/${name}.c)
  target_link_libraries(${name} PRIVATE analyser)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
