#include "cli/grammar.hpp"

#include <algorithm>
#include <utility>

namespace rayway::cli {
namespace {

void take_value(Reading& reading, const Parameter& flag, std::string_view value) {
  for (const std::string& name : flag.names) reading.values[name] = value;
}

void take_long_flag(Reading& reading, std::string_view word) {
  const std::size_t equals = word.find('=');
  const Parameter* const flag = reading.command->find_flag(word.substr(0, equals));
  if (flag == nullptr || !flag->takes_value) return;
  if (equals == std::string_view::npos) {
    reading.open_flag = flag;
  } else {
    take_value(reading, *flag, word.substr(equals + 1));
  }
}

// Such as -Aw, -wn NAME and -nNAME.
void take_short_flags(Reading& reading, std::string_view letters) {
  for (; !letters.empty(); letters.remove_prefix(1)) {
    const Parameter* const flag = reading.command->find_flag(std::string{'-', letters.front()});
    if (flag == nullptr || !flag->takes_value) continue;
    if (letters.size() == 1) {
      reading.open_flag = flag;
    } else {
      take_value(reading, *flag, letters.substr(letters[1] == '=' ? 2 : 1));
    }
    return;
  }
}

}  // namespace

const Parameter* Grammar::find_flag(std::string_view flag) const {
  for (const Parameter& parameter : parameters) {
    if (std::ranges::contains(parameter.names, flag)) return &parameter;
  }
  for (const Grammar& subcommand : subcommands) {
    if (const Parameter* const found = subcommand.find_flag(flag)) return found;
  }
  return nullptr;
}

Reading read_words(const Grammar& root, std::span<const std::string> words) {
  Reading reading{.command = &root};
  for (std::size_t index = 0; index < words.size() && !reading.foreign; ++index) {
    const std::string_view word = words[index];
    if (reading.open_flag != nullptr) {
      take_value(reading, *reading.open_flag, word);
      reading.open_flag = nullptr;
    } else if (word == "--") {
      reading.foreign = true;
    } else if (word.starts_with("--")) {
      take_long_flag(reading, word);
    } else if (word.starts_with('-')) {
      take_short_flags(reading, word.substr(1));
    } else if (reading.command != &root) {
      ++reading.positionals;
    } else {
      const auto found = std::ranges::find(root.subcommands, word, &Grammar::name);
      reading.foreign = found == root.subcommands.end();
      if (reading.foreign) break;
      reading.command = &*found;
      reading.command_index = index;
    }
  }
  return reading;
}

void put_subcommand_first(const Grammar& root, std::vector<std::string>& words) {
  const Reading reading = read_words(root, words);
  if (reading.command == &root) return;
  const auto subcommand = words.begin() + static_cast<std::ptrdiff_t>(reading.command_index);
  std::rotate(words.begin(), subcommand, subcommand + 1);
}

void detach_short_values(const Grammar& root, std::vector<std::string>& words) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::string& word = words[index];
    if (word.size() < 4 || word[0] != '-' || word[2] != '=') continue;
    const Reading before = read_words(root, std::span(words).first(index));
    const Parameter* const flag = before.command->find_flag(word.substr(0, 2));
    if (!before.foreign && before.open_flag == nullptr && flag != nullptr && flag->takes_value) {
      word.erase(2, 1);
    }
  }
}

std::vector<std::string> from_go_style(const Grammar& command, std::span<const std::string> words) {
  std::vector<std::string> plain;
  bool is_value = false;
  for (std::string word : words) {
    if (std::exchange(is_value, false)) {
      plain.push_back(std::move(word));
      continue;
    }
    if (word.empty()) continue;
    const auto find = [&](const std::string& text) {
      return command.find_flag(text.substr(0, text.find('=')));
    };
    if (find("-" + word) != nullptr && word.starts_with('-') && word.size() > 2)
      word.insert(0, "-");
    const Parameter* const flag = find(word);
    const bool takes_value = flag != nullptr && flag->takes_value;
    is_value = takes_value && !word.contains('=');
    if (takes_value && word.find('=') == word.size() - 1) {
      word.pop_back();
      plain.insert(plain.end(), {std::move(word), ""});
    } else {
      plain.push_back(std::move(word));
    }
  }
  return plain;
}

}  // namespace rayway::cli
