#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"

namespace rayway::kube {

struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::string last_transition_time;
  std::int64_t observed_generation = 0;

  bool operator==(const Condition&) const = default;
};

// A status's conditions. Those that other controllers set are carried along.
class Conditions {
 public:
  static Conditions read(base::JsonView list);
  [[nodiscard]] json::array to_json() const;

  [[nodiscard]] const Condition* find(std::string_view type) const;
  [[nodiscard]] bool is_true(std::string_view type) const;

  // The transition time moves only when the status does. Reason and message are made to fit
  // the schema, since one bad character from a kubelet would block the whole status.
  void set(Condition condition, base::Time now);
  void remove(std::string_view type);

  bool operator==(const Conditions&) const = default;

 private:
  std::vector<Condition> list_;
};

inline std::string condition_status(bool holds) { return holds ? "True" : "False"; }

}  // namespace rayway::kube
