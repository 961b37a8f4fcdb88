#include "ray/drift.hpp"

#include <format>

#include "base/text.hpp"
#include "ray/head_access.hpp"
#include "ray/image.hpp"
#include "ray/spec_hash.hpp"
#include "ray/traits.hpp"

namespace rayway::ray {
namespace {

Image declared(std::string_view version) {
  return Image::read(std::format("/ray:{}", base::trim(version)));
}

// "2.9" stands for any of its patch releases.
bool is_same_release(const Image& left, const Image& right) {
  const std::string one = left.release + ".";
  const std::string other = right.release + ".";
  return one.starts_with(other) || other.starts_with(one);
}

std::string compare(const Image& wanted, const Image& running) {
  if (!is_same_release(wanted, running)) {
    return std::format("the spec has Ray {} and the head runs {}", wanted.release, running.release);
  }
  if (!wanted.python.empty() && !running.python.empty() && wanted.python != running.python) {
    return std::format("the spec has Python {} and the head runs {}", wanted.python,
                       running.python);
  }
  return "";
}

std::string find_mixing(const ClusterSpec& spec, const Group& group, const Pod& head,
                        const Pod& worker) {
  const std::string_view name = group.ray_container()["image"].text();
  const Image image = Image::read(name);
  if (image.floats && !name.contains('@')) {
    return std::format("image {} may bring another Ray than the head's", name);
  }
  // A tag that names no version may have been moved, and then `rayVersion` is all that tells.
  const bool may_have_moved =
      !image.version && !name.contains('@') && spec.ray_version() && !head.declared_version.empty();
  if (!may_have_moved &&
      (is_same_image(name, head.image) || (worker.ready && is_same_image(name, worker.image)))) {
    return "";
  }
  // A tag is better evidence than `rayVersion`, which is often left behind.
  const Image of_head = Image::read(head.image);
  if (image.version && of_head.version) return compare(image, of_head);
  const Image of_worker = Image::read(worker.image);
  if (image.version && of_worker.version && worker.ready) return compare(image, of_worker);

  const Image wanted = image.version ? image : declared(spec["rayVersion"].text());
  const Image running = head.declared_version.empty() ? of_head : declared(head.declared_version);
  if (wanted.version && running.version) return compare(wanted, running);
  if (is_same_image(spec.head().ray_container()["image"].text(), head.image)) return "";
  return std::format(
      "the head's image has changed too, and nothing says that its Ray has not (spec.rayVersion "
      "and the head pod's annotation {} would)",
      annotation::declared_version);
}

// Of a `group_hash`, the part that all groups have in common.
std::string_view shared_part(std::string_view hash) { return hash.substr(0, hash.rfind('-')); }

}  // namespace

json::object drift_stamp(const ClusterSpec& spec, const Group& group) {
  json::object stamp;
  stamp[annotation::group_hash] = group_hash(spec, group);
  if (group.type == NodeType::head && spec.ray_version()) {
    stamp[annotation::declared_version] = spec["rayVersion"].text();
  }
  return stamp;
}

DriftCheck::DriftCheck(const Cluster& cluster, const ClusterSpec& spec, const Group& group)
    : cluster_(cluster), spec_(spec), group_(group) {}

bool DriftCheck::is_outdated(const Pod& pod) {
  if (!pod.group_hash.empty()) {
    if (group_hash_.empty()) group_hash_ = group_hash(spec_, group_);
    return pod.group_hash != group_hash_;
  }
  // If the spec is as it was, a difference is an admission webhook's doing.
  if (cluster_.generation == 1) return false;
  if (pod.stamp == Pod::Stamp::rayway) {
    if (spec_hash_.empty()) spec_hash_ = spec_hash(spec_);
    if (pod.spec_hash == spec_hash_) return false;
  }
  if (!traits_) traits_ = fingerprint_template(group_.pod_spec());
  return !has_traits(pod.traits, *traits_);
}

// A token of which the spec says nothing may be an admission webhook's.
bool has_credentials_of_spec(const Cluster& cluster, const ClusterSpec& spec, const Pod& head) {
  const HeadAccess expected = HeadAccess::expect(cluster, spec);
  const bool unspoken = expected.token.secret.empty() && !spec["authOptions"].present();
  return head.tls_secret == expected.tls_secret &&
         (unspoken || head.token_secret == expected.token.secret);
}

std::string find_misfit(const Cluster& cluster, const ClusterSpec& spec, const Group& group,
                        const Pod& head, const Pod& worker) {
  if (std::string mixing = find_mixing(spec, group, head, worker); !mixing.empty()) return mixing;
  const bool fits = head.group_hash.empty()
                        ? has_credentials_of_spec(cluster, spec, head)
                        : shared_part(head.group_hash) == shared_part(group_hash(spec, group));
  return fits ? "" : "the head's token, TLS or GCS port is not that of the spec";
}

}  // namespace rayway::ray
