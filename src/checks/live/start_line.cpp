#include "checks/live/start_line.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "kube/injection.hpp"
#include "kube/syntax.hpp"

namespace rayway::checks::live {
namespace {

using base::JsonView;

// Variables can make a line far longer than its pod.
constexpr std::size_t max_line_bytes = 256UZ * 1024;

base::StringMap literals_of(JsonView container) {
  base::StringMap literals;
  for (const JsonView variable : container["env"].items()) {
    if (variable["value"].present()) literals[variable["name"].string()] = variable["value"].text();
  }
  return literals;
}

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// $NAME, ${NAME} and $(NAME).
std::string expand(std::string_view text, const base::StringMap& literals) {
  std::string result;
  while (!text.empty() && result.size() < max_line_bytes) {
    std::size_t used = 1;
    auto found = literals.end();
    if (text.front() == '$') {
      const std::size_t bracket = text.starts_with("${") || text.starts_with("$(") ? 1 : 0;
      const std::string_view rest = text.substr(1 + bracket);
      const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_name_letter));
      found = literals.find(name);
      if (found != literals.end()) used = std::min(text.size(), 1 + name.size() + 2 * bracket);
    }
    result += found != literals.end() ? std::string_view(found->second) : text.substr(0, 1);
    text.remove_prefix(used);
  }
  return result;
}

// A variable may hold a whole command, with variables of its own.
std::string command_of(JsonView container) {
  const base::StringMap literals = literals_of(container);
  return expand(expand(manifest::command_text(container), literals), literals);
}

// kubelet gives each pod NAME_SERVICE_HOST for the Services of its namespace.
std::string host_in_variable(std::string_view text) {
  constexpr std::string_view suffix = "_SERVICE_HOST";
  text = base::trim(text, "${}()");
  if (!text.ends_with(suffix)) return {};
  std::string name = base::to_lower(text.substr(0, text.size() - suffix.size()));
  std::ranges::replace(name, '_', '-');
  return name;
}

void find_service(const Snapshot& snapshot, Destination& to) {
  const auto labels = base::split(to.host, '.');
  const auto named = [&](std::size_t at, std::string_view ns) {
    if (kube::is_dns_1035_label(labels[at]))
      to.service = {std::string(ns), std::string(labels[at])};
  };
  const auto svc = static_cast<std::size_t>(std::ranges::find(labels, "svc") - labels.begin());
  if (svc < labels.size() && (svc == 2 || svc == 3)) {
    named(svc - 2, labels[svc - 1]);
    if (svc + 1 < labels.size())
      to.domain = to.host.substr(labels[svc + 1].data() - to.host.data());
  } else if (labels.size() == 1 && to.host != "localhost" && to.host != "auto") {
    named(0, snapshot.ns);
  } else if (labels.size() == 2) {
    // A StatefulSet's pod is POD.SERVICE.
    if (snapshot.find(subject_of("Service", {snapshot.ns, std::string(labels[1])})).present()) {
      named(1, snapshot.ns);
    } else {
      named(0, labels[1]);
      to.may_be_outside = labels[1] != snapshot.ns;
    }
  }
}

std::optional<Destination> read_destination(const Snapshot& snapshot, std::string_view address) {
  address = address.substr(0, address.find(','));
  if (const auto at = address.find("://"); at != std::string_view::npos) {
    address.remove_prefix(at + 3);
  }
  address.remove_prefix(address.rfind('@') + 1);
  address = address.substr(0, address.find('/'));
  const auto colon = address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  Destination to{.host = host.starts_with('$') ? host_in_variable(host)
                                               : base::to_lower(base::trim(host, "."))};
  if (!kube::is_dns_subdomain(to.host)) return std::nullopt;
  if (colon != std::string_view::npos) {
    to.port = base::parse_number<std::uint16_t>(address.substr(colon + 1)).value_or(0);
  }
  find_service(snapshot, to);
  return to;
}

}  // namespace

StartLine::StartLine(JsonView pod_spec) : container_(kube::first_container(pod_spec)) {
  for (const JsonView each : pod_spec["containers"].items()) {
    command_ = manifest::find_start_in_script(command_of(each));
    if (!command_) continue;
    container_ = each;
    break;
  }
}

std::optional<std::string> StartLine::flag(std::string_view name) const {
  if (!command_) return std::nullopt;
  const auto found = command_->flags.find(name);
  return found == command_->flags.end() ? std::nullopt : std::optional(found->second);
}

int StartLine::port(std::string_view name, int fallback) const {
  if (!command_ || !command_->flags_known) return 0;
  const auto text = flag(name);
  return text ? base::parse_number<std::uint16_t>(*text).value_or(0) : fallback;
}

std::string StartLine::variable(std::string_view name) const {
  const base::StringMap literals = literals_of(container_);
  const auto found = literals.find(name);
  return found == literals.end() ? "" : expand(found->second, literals);
}

std::string Destination::text() const {
  return port == 0 ? host : host + ":" + std::to_string(port);
}

std::optional<Destination> head_destination(const Snapshot& snapshot, JsonView pod_spec) {
  const StartLine start(pod_spec);
  if (start.is_head()) return std::nullopt;
  return read_destination(snapshot, start.flag("address").value_or(start.variable("FQ_RAY_IP")));
}

std::optional<Destination> redis_destination(const Snapshot& snapshot, JsonView pod_spec) {
  return read_destination(snapshot, StartLine(pod_spec).variable("RAY_REDIS_ADDRESS"));
}

}  // namespace rayway::checks::live
