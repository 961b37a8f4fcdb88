enable_testing()
add_custom_target(unit_tests)

# layer(NAME [USES layers...] [LIBRARIES targets...]): the library NAME from src/NAME, and the
# program NAME_test from the *_test.cpp files beside its sources.
function(layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC src)
  target_link_libraries(${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})

  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    # Tests spend their time compiling, not running.
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE ${name} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    add_dependencies(unit_tests ${name}_test)
  endif()
endfunction()
