find_package(doctest REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
set(TRACEKIT_PYTHON ${PROJECT_SOURCE_DIR}/build/python/bin/python
  CACHE FILEPATH "A Python with pytest, numpy and tests/requirements.txt; scripts/test makes the default")

file(GLOB sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(unit-tests ${sources})
set_source_files_properties(unit/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(unit-tests SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(unit-tests PRIVATE core doctest::doctest)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME unit COMMAND unit-tests)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND TRACEKIT_SANITIZE MATCHES address)
  file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cc)
  set(tools ${PROJECT_SOURCE_DIR}/tools)
  add_executable(fuzz ${sources} ${tools}/nvtx-parse/cvcuda_process.cc ${tools}/nvtx-parse/cvcuda_tree.cc)
  target_include_directories(fuzz PRIVATE ${tools})
  target_link_libraries(fuzz PRIVATE core SQLite::SQLite3)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fuzz)
endif()

# A CTest test for each file, so that they run in parallel and can be picked with -R.
set(patterns cli/test_*.py conformance/test_*.py)
if(TRACEKIT_VIEWER)
  list(APPEND patterns viewer/test_*.py)
  if(NOT TRACEKIT_SANITIZE)
    list(APPEND patterns browser/test_*.py)
  endif()
endif()
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name ${script})
  add_test(NAME ${name} COMMAND ${TRACEKIT_PYTHON} -m pytest -q ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "TRACEKIT_BUILD=${PROJECT_BINARY_DIR};TRACEKIT_SANITIZE=${TRACEKIT_SANITIZE};PYTHONDONTWRITEBYTECODE=1"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
