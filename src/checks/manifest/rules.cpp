#include <array>

#include "checks/manifest/network_rules.hpp"
#include "checks/manifest/object_rules.hpp"
#include "checks/manifest/pod_rules.hpp"

namespace rayway::checks {

std::span<const Rule* const> manifest_rules() {
  using namespace manifest::rule;
  static constexpr std::array rules{
      &file_unreadable,
      &file_is_template,
      &key_repeated,
      &kind_unknown,
      &api_outdated,
      &field_unknown,
      &field_invalid,
      &spec_refused,
      &setting_ignored,
      &entrypoint_split,
      &images_disagree,
      &ray_version_stale,
      &image_floats,
      &start_flag_invalid,
      &start_does_not_block,
      &ray_not_first,
      &cpu_fractional,
      &autoscaler_lacks_cpus,
      &autoscaler_impatient,
      &head_may_claim_gpus,
      &memory_overcommitted,
      &shared_memory_small,
      &probe_too_short,
      &token_not_given,
      &node_tls_incomplete,
      &mesh_ports_unpinned,
      &callback_to_localhost,
      &service_misses_head,
      &service_misses_port,
      &service_hides_unready_head,
      &dashboard_not_listening,
      &backend_not_found,
      &exposed_without_auth,
      &passthrough_to_cleartext,
      &grpc_behind_http1,
      &grpc_behind_prefix,
      &backend_protocol_wrong,
      &ingress_needs_tls_client,
      &ingress_drops_underscores,
      &ingress_limits_body,
      &ingress_cuts_idle,
      &ingress_snippet,
      &prefix_not_stripped,
      &ingresses_collide,
      &gcs_behind_proxy,
      &address_in_pod_wrong,
      &policy_blocks_flow,
  };
  return rules;
}

}  // namespace rayway::checks
