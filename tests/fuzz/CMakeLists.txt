# One libFuzzer program for each target. Another build only compiles them, for the linters.

find_sources(fuzz_targets fuzz_*.c)
if(NOT LARTUNE_FUZZ)
  add_library(fuzz_sources OBJECT ${fuzz_targets} checks.c)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
add_custom_target(fuzzers)
add_library(fuzz_checks STATIC checks.c)
target_link_libraries(fuzz_checks PUBLIC readers)
foreach(source ${fuzz_targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_checks)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
