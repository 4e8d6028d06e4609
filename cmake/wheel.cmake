# The libraries inside the Python package.

if(SKBUILD OR (LARTUNE_TESTS AND NOT LARTUNE_SANITIZE AND NOT LARTUNE_SANITIZE_THREADS))
  # It draws a manifest's page for a notebook, and is opened only then.
  find_sources(page_sources report/*.c)
  list(FILTER page_sources EXCLUDE REGEX "/report/(folder|race|screen)\\.c$")
  add_library(lartune_report MODULE ${page_sources})
  target_link_libraries(lartune_report PRIVATE runtime_parts ${runtime_libraries})
  target_link_options(lartune_report PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD) # a wheel holds no links
  install(FILES $<TARGET_FILE:lartune_shared> DESTINATION lartune RENAME liblartune.so COMPONENT python)
  install(FILES $<TARGET_FILE:lartune_report> DESTINATION lartune COMPONENT python)
endif()
