set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_COMPILER_LAUNCHER ccache)

add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

if(RAYWAY_SANITIZE)
  # GCC's flow analysis reports false alarms in instrumented library code.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -Wno-maybe-uninitialized)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O2 -fstack-protector-strong -ffunction-sections -fdata-sections)
  add_link_options(-Wl,--gc-sections)
endif()
