# The lartune command, and the library of its parts that the tests also link.

enable_language(CXX)
# XGBoost's own CMake package is broken on Debian.
pkg_check_modules(ANALYSER_NEEDS REQUIRED IMPORTED_TARGET xgboost lapacke fftw3)
pkg_check_modules(READER_NEEDS REQUIRED IMPORTED_TARGET libarchive)
find_library(METIS metis REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

# Apart from the rest, which the fuzz targets do not need.
find_sources(reader_sources io/*.c io/*.cpp)
add_library(readers STATIC ${reader_sources} ${runtime_objects})
target_include_directories(readers SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE})
target_link_libraries(readers PUBLIC ${runtime_libraries} PkgConfig::READER_NEEDS)

find_sources_under(analyser_sources *.c generate report)
add_library(analyser STATIC ${analyser_sources} ${heavy_sources})
target_link_libraries(analyser PUBLIC readers PkgConfig::ANALYSER_NEEDS ${METIS})
target_link_options(analyser INTERFACE LINKER:--undefined=order_by_metis) # see reorder/metis.h

find_sources(tool_sources tools/*.c)
add_executable(lartune ${tool_sources})
target_compile_definitions(lartune PRIVATE
  LARTUNE_VERSION="${PROJECT_VERSION}" LIBRARY_FOLDER="${library_folder}")
target_link_libraries(lartune PRIVATE analyser)
set_target_properties(lartune PROPERTIES
  BUILD_RPATH $ORIGIN/../${library_folder} INSTALL_RPATH $ORIGIN/../${library_folder})

if(NOT CMAKE_CROSSCOMPILING)
  set(template ${PROJECT_SOURCE_DIR}/cmake/packaging/lartune.1.in)
  set(script ${PROJECT_SOURCE_DIR}/cmake/man_page.cmake)
  add_custom_command(OUTPUT share/man/man1/lartune.1 DEPENDS lartune ${template} ${script}
    COMMAND ${CMAKE_COMMAND} -DLARTUNE=$<TARGET_FILE:lartune> -DTEMPLATE=${template}
      -DOUTPUT=share/man/man1/lartune.1 -P ${script})
  add_custom_target(man_page ALL DEPENDS share/man/man1/lartune.1)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/data.cmake)

# What models/train_rewriting.py loads.
add_library(rewriting_gym MODULE EXCLUDE_FROM_ALL models/rewriting_gym.c)
target_link_libraries(rewriting_gym PRIVATE analyser)
