# The shim's decisions, apart from any library. Each test takes only the parts that it calls.

add_library(shim_parts STATIC $<TARGET_OBJECTS:shim_objects>)
foreach(name test_race test_compare test_summary)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE shim_parts test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
