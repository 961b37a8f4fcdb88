#include "io/log.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "io/log_output.hpp"
#include "io/system.hpp"

namespace rayway::io::log {
namespace {

TEST(Log, AFullFileIsSetAsideAndTheOldestGoes) {
  const std::string folder = testing::TempDir() + "rayway-log-" + std::to_string(getpid());
  const std::string path = folder + "/new/operator.log";
  ASSERT_TRUE(set_output(
      {.file = path, .file_encoding = Encoding::console, .file_bytes = 1, .old_files = 2}));
  for (const int number : {1, 2, 3}) info("two\nlines", {{"n", number}});
  ASSERT_TRUE(set_output({}));

  EXPECT_TRUE(read_file(path + ".1")->ends_with("Z\tinfo\ttwo lines\t{\"n\":3}\n"));
  EXPECT_TRUE(read_file(path + ".2")->ends_with("{\"n\":2}\n"));
  EXPECT_FALSE(file_exists(path + ".3"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace rayway::io::log
