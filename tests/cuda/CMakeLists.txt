# Each test here is built twice: for the SIMT harness, and for a GPU if there is nvcc. The second
# reports a skip where there is no GPU.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/harness)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/harness)
# A program looks for the models beside its folder, and these are one deeper than the command.
file(CREATE_LINK ../share ${PROJECT_BINARY_DIR}/tests/share SYMBOLIC)

if(LARTUNE_SANITIZE_THREADS) # it cannot follow the harness's fibres, which never run at once
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=thread>)
endif()

find_sources(harness_sources ../simt/*.cpp)
add_library(simt SHARED ${harness_sources})
target_include_directories(simt PUBLIC ../simt/include)
target_link_libraries(simt PRIVATE Threads::Threads)
target_compile_options(simt PRIVATE -fcf-protection=none) # a shadow stack cannot follow fibres

# The plugins' own sources, under their own names, so that LD_LIBRARY_PATH swaps them in.
foreach(plugin ${plugins})
  set_source_files_properties(${${plugin}_sources} PROPERTIES LANGUAGE CXX)
  add_library(${plugin}_harness MODULE ${${plugin}_sources})
  target_compile_options(${plugin}_harness PRIVATE -xc++ -Wno-unknown-pragmas -O2)
  target_link_libraries(${plugin}_harness PRIVATE simt)
  set_target_properties(${plugin}_harness PROPERTIES OUTPUT_NAME ${plugin})
endforeach()
target_link_libraries(lartune_cuda_analysis_harness PRIVATE fftw3)

# The first plugin again, reporting each step of its threads to the harness, which counts sectors.
# It takes the compiler's instrumentation for that, and none of a sanitizer's runtime.
set(counted_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/counted)
set(instrumented -O0 -fno-exceptions -fno-sanitize=all -fsanitize=thread -fsanitize-coverage=trace-pc)
add_library(counted_kernels OBJECT ${lartune_cuda_sources})
target_compile_options(counted_kernels PRIVATE -xc++ -Wno-unknown-pragmas ${instrumented})
target_link_libraries(counted_kernels PRIVATE simt)
set_target_properties(counted_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # tidied once is enough
set_source_files_properties(traffic/probes.cpp PROPERTIES COMPILE_OPTIONS "${instrumented}")
add_library(lartune_cuda_counted MODULE ../simt/counted/hooks.cpp traffic/probes.cpp)
target_compile_options(lartune_cuda_counted PRIVATE -fno-sanitize=all)
target_link_libraries(lartune_cuda_counted PRIVATE counted_kernels simt)
set_target_properties(lartune_cuda_counted PROPERTIES
  OUTPUT_NAME lartune_cuda LIBRARY_OUTPUT_DIRECTORY ${counted_folder})

add_library(harness_device OBJECT device.c)
target_link_libraries(harness_device PUBLIC test_support simt)
if(TARGET lartune_cuda)
  add_library(gpu_device OBJECT device.c)
  target_link_libraries(gpu_device PUBLIC test_support CUDA::cudart_static)
endif()

function(add_counting_program name source)
  add_executable(${name} ${source} traffic/product.c)
  target_link_libraries(${name} PRIVATE ${ARGN} simt)
  add_dependencies(${name} lartune_cuda_counted)
  # Unlike a run path, the older tag also serves dlopen under AddressSanitizer.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${name} PROPERTIES BUILD_RPATH ${counted_folder})
endfunction()
add_counting_program(test_cuda_traffic traffic/test_cuda_traffic.c harness_device)
add_test(NAME test_cuda_traffic COMMAND test_cuda_traffic)
add_counting_program(gpu_traffic ${PROJECT_SOURCE_DIR}/bench/gpu_traffic.c analyser)
set_target_properties(gpu_traffic PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(pagerank_harness ${PROJECT_SOURCE_DIR}/examples/pagerank.c)
target_link_libraries(pagerank_harness PRIVATE lartune_shared simt)

find_sources(cuda_tests test_*.c)
foreach(source ${cuda_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_harness ${source})
  target_link_libraries(${name}_harness PRIVATE harness_device)
  add_test(NAME ${name}_harness COMMAND ${name}_harness)
  set_tests_properties(${name}_harness PROPERTIES COST 100 # the longest start first
    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  if(TARGET lartune_cuda AND NOT name STREQUAL test_cuda_faults)
    add_executable(${name}_gpu ${source})
    target_link_libraries(${name}_gpu PRIVATE gpu_device)
    set_target_properties(${name}_gpu PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH $ORIGIN/../lib)
    add_test(NAME ${name}_gpu COMMAND ${name}_gpu)
    set_tests_properties(${name}_gpu PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
