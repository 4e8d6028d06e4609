# The shim's decisions, apart from any library.

add_executable(test_race test_race.c ${PROJECT_SOURCE_DIR}/shim/race.c
  ${PROJECT_SOURCE_DIR}/shim/costs.c ${PROJECT_SOURCE_DIR}/shim/settings.c)
find_sources(compared ${PROJECT_SOURCE_DIR}/shim/compare*.c ${PROJECT_SOURCE_DIR}/shim/host_view*.c)
add_executable(test_compare test_compare.c ${compared})
add_executable(test_summary test_summary.c ${PROJECT_SOURCE_DIR}/shim/stats.c
  ${PROJECT_SOURCE_DIR}/shim/summary.c ${PROJECT_SOURCE_DIR}/shim/settings.c)
foreach(name test_race test_compare test_summary)
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
