cmake_minimum_required(VERSION 3.28)
project(rayway VERSION 0.1.0 LANGUAGES CXX)

option(RAYWAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/layer.cmake)

# What each layer may use. The relation is transitive, and `make lint` checks includes against it.
layer(base LIBRARIES Boost::headers yaml OpenSSL::Crypto)
layer(http USES base LIBRARIES nghttp2)
layer(kube USES base)
layer(ray USES kube)
layer(plan USES ray)
layer(route USES http ray)
layer(checks USES http ray)
layer(status USES ray)
layer(io USES http LIBRARIES OpenSSL::SSL)
layer(client USES io ray)
layer(controller USES client plan)
layer(gateway USES client route)
layer(tunnel USES io)
layer(doctor USES client checks status tunnel LIBRARIES z)
layer(cli USES controller gateway tunnel doctor LIBRARIES CLI11::CLI11)

add_executable(rayway src/cli/main.cpp)
target_link_libraries(rayway PRIVATE cli)
target_compile_definitions(cli PUBLIC RAYWAY_VERSION="${PROJECT_VERSION}")
if(NOT RAYWAY_SANITIZE)
  # The linker warns that static name lookups need shared modules; io/resolver.cpp uses none.
  target_link_options(rayway PRIVATE -static)
endif()
install(TARGETS rayway)

# Under these names the program is a kubectl plugin, and that plugin's completion.
foreach(link kubectl-rayway kubectl_complete-rayway)
  file(CREATE_LINK rayway ${CMAKE_BINARY_DIR}/${link} SYMBOLIC)
  install(FILES ${CMAKE_BINARY_DIR}/${link} TYPE BIN)
endforeach()

# Each shell finds these by itself, if it knows the prefix.
install(FILES src/cli/completion/rayway.bash DESTINATION share/bash-completion/completions RENAME rayway)
install(FILES src/cli/completion/rayway.zsh DESTINATION share/zsh/site-functions RENAME _rayway)
install(FILES src/cli/completion/rayway.fish DESTINATION share/fish/vendor_completions.d)
