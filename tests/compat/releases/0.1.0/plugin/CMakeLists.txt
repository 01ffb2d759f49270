cmake_minimum_required(VERSION 3.18)
project(rewind-strategy LANGUAGES C)

find_path(REWIND_INCLUDE_DIR rewind/plugin.h)
if(NOT REWIND_INCLUDE_DIR)
  message(FATAL_ERROR "rewind/plugin.h was not found: pass -DCMAKE_PREFIX_PATH=<where rewind-bench is installed>")
endif()

add_library(strategy MODULE strategy.c)
target_include_directories(strategy PRIVATE ${REWIND_INCLUDE_DIR})
target_compile_options(strategy PRIVATE -Wall -Wextra)
# The file's name must be the one in the descriptor.
set_target_properties(strategy PROPERTIES OUTPUT_NAME "frozen" PREFIX "" C_STANDARD 11
  C_VISIBILITY_PRESET hidden)
install(TARGETS strategy DESTINATION lib/rewind-bench/plugins)
