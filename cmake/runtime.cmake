# What a deployment needs: liblartune and the shim.

pkg_check_modules(RUNTIME_NEEDS REQUIRED IMPORTED_TARGET jansson libxxhash)

set(kernel_folders kernel sweep spmv spmm sptrsv)
find_sources_under(loops *_loop.c ${kernel_folders})
find_sources(wide_loops spmm/bands_loop.c spmv/stencil/stencil_loop.c) # those that use kernel/wide.h
find_sources_under(runtime_sources *.c
  core matrix gpu ${kernel_folders} features reorder operation manifest select runtime)
# The tuner's heavy half: what needs FFTW, XGBoost, LAPACKE or METIS, and what serves only that.
find_sources(heavy_sources
  features/extract.c features/fft/*.c features/spatial/skew.c features/spatial/wise.c
  reorder/metis.c select/predictors.c select/timing/probe.c select/train/*.c
  select/model/gate.c select/model/published_gate.c select/model/trees.c
  select/spmv/analysis.c select/spmv/coverage.c select/spmv/forecast.c
  select/spmv/models.c select/spmv/predictor.c select/spmv/reasons.c)
list(REMOVE_ITEM runtime_sources ${loops} ${heavy_sources})

# The libraries read no model from a file, so they carry the fitted factors.
foreach(operation spmv spmm)
  set(factors ${PROJECT_SOURCE_DIR}/models/cpu/${operation}.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${factors})
  file(READ ${factors} factors_bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," factors_bytes ${factors_bytes})
  file(CONFIGURE OUTPUT ${operation}_factors.c CONTENT
    "const unsigned char shipped_${operation}_factors[] = {${factors_bytes} 0};\n")
  list(APPEND runtime_sources ${PROJECT_BINARY_DIR}/${operation}_factors.c)
endforeach()

set(runtime_libraries OpenMP::OpenMP_C PkgConfig::RUNTIME_NEEDS Threads::Threads m ${CMAKE_DL_LIBS})

add_library(runtime_objects OBJECT ${runtime_sources})
target_link_libraries(runtime_objects PRIVATE ${runtime_libraries})
set(runtime_objects $<TARGET_OBJECTS:runtime_objects>)

# The inner loops of solves and of plain CSR are a few instructions and a few turns. They slow down
# if they straddle a line of code, or are vectorized.
set(solve_loop_flags -falign-loops=32 -fno-tree-vectorize)
find_sources(short_loops sptrsv/*_loop.c sweep/*_loop.c kernel/csr/csr_loop.c)
set_source_files_properties(${short_loops} PROPERTIES COMPILE_OPTIONS "${solve_loop_flags}")
# So do SpMM's, by up to a tenth.
find_sources(spmm_loops spmm/bands_loop.c spmm/direct_loop.c)
set_source_files_properties(${spmm_loops} PROPERTIES
  COMPILE_OPTIONS "-falign-loops=64;-fno-tree-vectorize")

# Hot loops are compiled for each value type and instruction set; see kernel/real.h.
function(add_loops name bits isa)
  if(bits EQUAL 32 AND isa STREQUAL avx512)
    set(loops ${wide_loops})
  endif()
  add_library(${name} OBJECT ${loops})
  target_compile_definitions(${name} PRIVATE REAL_BITS=${bits} ISA=${isa} ISA_IS_${isa})
  # Clang takes minutes to optimise them with its checks, and the fuzzers give them little work.
  target_compile_options(${name} PRIVATE ${ARGN} $<$<BOOL:${LARTUNE_FUZZ}>:-O0>)
endfunction()
add_loops(loops_f64_portable 64 portable)
add_loops(loops_f32_portable 32 portable)
set(loop_targets loops_f64_portable loops_f32_portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT LARTUNE_FUZZ) # parsers need no more
  add_compile_definitions(HAS_X86_LOOPS)
  set(avx2_flags -mavx2 -mfma -mf16c) # every CPU with the first two has the third
  add_loops(loops_f64_avx2 64 avx2 ${avx2_flags})
  add_loops(loops_f32_avx2 32 avx2 ${avx2_flags})
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw)
  add_loops(loops_f64_avx512 64 avx512 ${avx512_flags})
  add_loops(loops_f32_avx512 32 avx512 ${avx512_flags})
  list(APPEND loop_targets loops_f64_avx2 loops_f32_avx2 loops_f64_avx512 loops_f32_avx512)
endif()
foreach(target ${loop_targets})
  list(APPEND runtime_objects $<TARGET_OBJECTS:${target}>)
endforeach()

add_library(lartune_shared SHARED ${runtime_objects})
target_link_libraries(lartune_shared PRIVATE ${runtime_libraries})
# The run path is where it finds the CUDA plugins.
set_target_properties(lartune_shared PROPERTIES
  OUTPUT_NAME lartune EXPORT_NAME lartune VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE C
  BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)

# One object with its internal names made local, so that none clashes with a program's.
# CMake counts a precompiled header among a target's objects.
set(linked_objects "$<FILTER:${runtime_objects},EXCLUDE,[.][gp]ch$>")
add_custom_command(
  OUTPUT lartune.o
  COMMAND ${CMAKE_LINKER} -r "${linked_objects}" -o lartune.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden lartune.o
  DEPENDS runtime_objects ${loop_targets} ${runtime_objects}
  COMMAND_EXPAND_LISTS)
add_library(lartune_static STATIC ${PROJECT_BINARY_DIR}/lartune.o)
set_target_properties(lartune_static PROPERTIES OUTPUT_NAME lartune EXPORT_NAME static
  LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
# Plain flags, so that an installed package has nothing else to find.
set(static_link_flags ${OpenMP_C_LIB_NAMES} m ${CMAKE_DL_LIBS})
list(TRANSFORM static_link_flags PREPEND -l)
list(PREPEND static_link_flags ${RUNTIME_NEEDS_LDFLAGS})
target_link_libraries(lartune_static INTERFACE
  "$<BUILD_INTERFACE:${RUNTIME_NEEDS_LDFLAGS};${OpenMP_C_LIBRARIES};m;${CMAKE_DL_LIBS}>"
  "$<INSTALL_INTERFACE:${static_link_flags}>")

foreach(library lartune_shared lartune_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endforeach()
add_library(lartune::lartune ALIAS lartune_shared)
add_library(lartune::static ALIAS lartune_static)

# What the shim opens under `lartune record`. It takes only the parts of the runtime that it needs.
add_library(runtime_parts STATIC ${runtime_objects})
set_target_properties(runtime_parts PROPERTIES LINKER_LANGUAGE C)
add_library(lartune_record MODULE shim/record/recorder.c io/petsc_write.c)
target_link_libraries(lartune_record PRIVATE runtime_parts ${runtime_libraries})
target_link_options(lartune_record PRIVATE LINKER:--exclude-libs,ALL)

# The shim is loaded into every child of a program, so it links libc alone.
find_sources_under(shim_sources *.c shim)
list(FILTER shim_sources EXCLUDE REGEX "(_names|/recorder)\\.c$")
add_library(shim_objects OBJECT ${shim_sources} core/plain_text.c)
add_library(lartune_shim SHARED $<TARGET_OBJECTS:shim_objects>)
target_link_libraries(lartune_shim PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(lartune_shim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
add_dependencies(lartune_shim lartune_shared lartune_record)
foreach(wide 0 1) # see shim/mkl/names.h
  foreach(bits 64 32)
    set(names mkl_names_${wide}_${bits})
    add_library(${names} OBJECT shim/mkl/typed_names.c $<$<EQUAL:${bits},64>:shim/mkl/plain_names.c>)
    target_compile_definitions(${names} PRIVATE WIDE=${wide} REAL_BITS=${bits})
    target_link_libraries(lartune_shim PRIVATE ${names})
  endforeach()
endforeach()

if(is_top_level)
  add_executable(cg examples/cg.c)
  target_link_libraries(cg PRIVATE lartune_shared OpenMP::OpenMP_C m)
  add_executable(ilu examples/ilu.c)
  target_link_libraries(ilu PRIVATE lartune_shared OpenMP::OpenMP_C m)
endif()
