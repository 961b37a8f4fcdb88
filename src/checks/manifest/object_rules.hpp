#pragma once

#include "checks/finding.hpp"

// Faults of a file, or of one object's fields.
namespace rayway::checks::manifest::rule {

inline constexpr Rule file_unreadable{
    "file-unreadable", Severity::error,
    "error converting YAML to JSON\nerror validating data: apiVersion not set\nObject 'Kind' is "
    "missing",
    "A file or one of its documents is not a Kubernetes object in YAML or JSON. The other "
    "documents are still checked."};

inline constexpr Rule file_is_template{
    "file-is-template", Severity::error, "invalid map key: map[interface {}]interface {}",
    "The file is a Helm template, or has another tool's `{{ }}` in it. Check what the tool "
    "renders: "
    "`helm template CHART | rayway doctor -f -`. A template found in a directory is only noted."};

inline constexpr Rule key_repeated{
    "key-repeated", Severity::warning, "",
    "A mapping has the same key twice. kubectl keeps the later value and says nothing, so a second "
    "`env:` drops the first. Join the two, or add the `---` that is missing between two objects."};

inline constexpr Rule kind_unknown{"kind-unknown", Severity::error,
                                   "no matches for kind\nensure CRDs are installed first",
                                   "The `apiVersion` or `kind` is not one of Ray's: RayCluster, "
                                   "RayJob, RayService and RayCronJob, "
                                   "in `ray.io/v1`."};

inline constexpr Rule api_outdated{
    "api-outdated", Severity::warning,
    "no matches for kind \"Ingress\" in version \"extensions/v1beta1\"\n"
    "unknown field \"spec.rules[0].http.paths[0].backend.serviceName\"",
    "Kubernetes 1.22 removed the beta Ingress, with its `serviceName` and `servicePort`. Use "
    "`networking.k8s.io/v1`, `service.name`, `service.port` and a `pathType`. `ray.io/v1alpha1` "
    "still works, but is deprecated."};

inline constexpr Rule field_unknown{
    "field-unknown", Severity::error, "strict decoding error: unknown field",
    "A field is misspelt, or indented to the wrong level. kubectl refuses it; Helm and tools that "
    "do not validate strictly drop it, and the setting has no effect."};

inline constexpr Rule field_invalid{
    "field-invalid", Severity::error,
    "in body must be of type string\nUnsupported value\nRequired value\ncannot unmarshal bool into "
    "Go struct field",
    "A field is missing or has a value that the API server refuses. Most often a number or `true` "
    "needs quotes: start parameters, variables, labels and annotations are all strings."};

inline constexpr Rule spec_refused{
    "spec-refused", Severity::error,
    "InvalidRayClusterSpec\nInvalidRayClusterMetadata\nValidationFailed",
    "The API server stores the object, but the operator refuses to act on it, so no pod appears. "
    "Names are a common cause: a cluster's may have 53 characters. KubeRay "
    "also limits a job's and a service's to 47 and a cron job's to 36."};

inline constexpr Rule setting_ignored{
    "setting-ignored", Severity::warning, "",
    "A variable, annotation or field stands where nothing reads it: an operator's toggle on a Ray "
    "pod, a pod's annotation on the RayCluster, a controller-wide nginx setting on one Ingress. "
    "The finding says where it belongs."};

inline constexpr Rule entrypoint_split{
    "entrypoint-split", Severity::warning, "",
    "KubeRay pastes a RayJob's `entrypoint` into the submitter's shell line. Whatever follows "
    "`&&`, `;` "
    "or `|` runs in the submitter, not on the cluster. Wrap it in `bash -c` and quotes, or use a "
    "script. Rayway's operator runs the whole line on the cluster."};

}  // namespace rayway::checks::manifest::rule
