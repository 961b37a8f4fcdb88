#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the parser accepts, as plain data read from it, for those who look at a command line before
// it is whole.
namespace rayway::cli {

// The names that help gives to values, which also tell completion what to offer.
namespace value_type {
inline constexpr const char* file = "FILE";
inline constexpr const char* ns = "NAMESPACE";
inline constexpr const char* context = "CONTEXT";
inline constexpr const char* ray_object = "KIND/NAME";
inline constexpr const char* address_or_object = "ADDRESS|KIND/NAME";
}  // namespace value_type

struct Parameter {
  // Such as "-n" and "--namespace"; none for a positional one.
  std::vector<std::string> names;
  std::string help;
  bool takes_value = false;
  std::string type;
  std::vector<std::string> choices;
};

struct Grammar {
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  std::vector<Grammar> subcommands;

  // A flag of this command or of any below it.
  [[nodiscard]] const Parameter* find_flag(std::string_view flag) const;
};

// What the first words of a command line say.
struct Reading {
  // The subcommand and its place among the words, or the root if there is none yet.
  const Grammar* command = nullptr;
  std::size_t command_index = 0;
  // Under each of a flag's names.
  std::map<std::string, std::string, std::less<>> values;
  std::size_t positionals = 0;
  // The flag whose value comes next.
  const Parameter* open_flag = nullptr;
  // After "--", or after a subcommand that does not exist.
  bool foreign = false;
};

Reading read_words(const Grammar& root, std::span<const std::string> words);

// As with kubectl, flags may come before the subcommand. The parser wants them after it.
void put_subcommand_first(const Grammar& root, std::vector<std::string>& words);
// kubectl takes -n=NAME, of which the parser would keep the "=".
void detach_short_values(const Grammar& root, std::vector<std::string>& words);
// Go takes -name for --name, and --name= for an empty value. KubeRay's chart may pass an empty
// word.
std::vector<std::string> from_go_style(const Grammar& command, std::span<const std::string> words);

}  // namespace rayway::cli
