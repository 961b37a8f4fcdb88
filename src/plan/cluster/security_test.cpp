#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plan/cluster/testing.hpp"
#include "ray/certificates.hpp"
#include "ray/network_policies.hpp"

namespace rayway::plan::cluster::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

const std::string issued =
    "{status: {notAfter: later, conditions: [{type: Ready, status: 'True'}]}}";

std::vector<Action> of_kind(std::vector<Action> actions, const kube::Resource& kind) {
  std::erase_if(actions, [&](const Action& action) { return action.resource != kind; });
  return actions;
}

// A cluster whose Certificates exist for `pods`, each with the merge patch `state`.
Scene certified(const std::vector<json::value>& pods, const std::string& state) {
  Scene scene({.spec = "{tlsOptions: {enabled: true}}"}, pods);
  const Plan first = scene.pass();
  scene.answer(first.prerequisites, Outcome::Kind::done);
  for (const Action& action : of_kind(first.actions, ray::certificates)) {
    scene.observed.certificates.items.push_back(std::make_shared<ray::Certificate>(
        ray::Certificate::read(merged(kube::with_record(action.body), yaml(state)))));
  }
  return scene;
}

TEST(Certificates, HoldPodsUntilTheFirstIssue) {
  Scene waiting = certified({}, "{}");
  EXPECT_EQ(summary(waiting.pass().actions), "");
  EXPECT_EQ(waiting.condition("Ready").reason, "WaitingForCertificates");
  EXPECT_EQ(summary(certified({}, "{status: {notAfter: later}}").pass().actions), "+head +0");
}

TEST(Certificates, TellAWaitingPodOnceItsAddressIsIssued) {
  const auto told = [](const std::string& patch, const std::string& state) {
    return summary(
        of_kind(certified({head({pending, patch}), worker(0)}, state).pass().actions, kube::pods));
  };
  EXPECT_EQ(told("{}", issued), "~h");
  EXPECT_EQ(told("{metadata: {annotations: {rayway.dev/certified-ip: 10.1.0.1}}}", issued), "");
  EXPECT_EQ(told("{}",
                 "{metadata: {generation: 2}, status: {notAfter: later, conditions: "
                 "[{type: Ready, status: 'True', observedGeneration: 1}]}}"),
            "");
}

TEST(Certificates, KeepADrainingPodsAddress) {
  Scene scene = certified({head(), worker(0)}, issued);
  scene.set_pods({head(), worker(0, {terminating})});
  EXPECT_EQ(summary(of_kind(scene.pass().actions, ray::certificates)), "");
  scene.set_pods({head()});
  EXPECT_EQ(summary(of_kind(scene.pass().actions, ray::certificates)), "~ray-worker-cert-c");
}

TEST(Certificates, LetAnIssueUnderWayFinishButNotForEver) {
  Scene scene = certified({head()},
                          "{status: {notAfter: later, conditions: [{type: Issuing, status: 'True', "
                          "lastTransitionTime: '2030-01-01T00:00:00Z'}]}}");
  scene.set_pods({head(), worker(0)});
  EXPECT_EQ(summary(of_kind(scene.pass().actions, ray::certificates)), "");
  EXPECT_EQ(summary(of_kind(scene.pass(10s).actions, ray::certificates)), "~ray-worker-cert-c");
}

TEST(Certificates, ReportWhatCertManagerRefuses) {
  Scene scene = certified({head(), worker(0)},
                          "{status: {notAfter: later, conditions: [{type: Issuing, status: "
                          "'False', message: denied}]}}");
  scene.pass();
  EXPECT_THAT(scene.condition("SpecNotApplied").message, HasSubstr("ray-head-cert-c: denied"));
}

TEST(NetworkPolicies, ComeBeforePodsAndOutlastThem) {
  Scene scene({.spec = "{networkPolicy: {}}"}, {head(), worker(0)});
  const Plan first = scene.pass();
  EXPECT_EQ(summary(first.prerequisites), "+c-head +c-workers-g");
  for (const Action& action : first.prerequisites) {
    scene.observed.network_policies.items.push_back(std::make_shared<ray::Child>(
        ray::Child::read(json::value(kube::with_record(action.body)))));
  }
  scene.edit({.spec = "{networkPolicy: {}, workerGroupSpecs: []}"});
  scene.set_pods({head(), worker(0, {terminating})});
  EXPECT_EQ(summary(of_kind(scene.pass().actions, ray::network_policies)), "");
  scene.set_pods({head()});
  EXPECT_EQ(summary(of_kind(scene.pass().actions, ray::network_policies)), "-c-workers-g");
}

TEST(Routes, GiveWayToAnIngressWithAHostOnceItIsKnownThatThereIsNone) {
  using State = Listing<ray::Child>::State;
  const auto made = [](State state, const std::string& options) {
    Scene scene({.head = "{enableIngress: true, ingressOptions: " + options + "}"},
                {head(), worker(0)});
    scene.observed.routes.state = state;
    return summary(scene.pass().actions);
  };
  EXPECT_EQ(made(State::listed, "{}"), "+c-head-route");
  EXPECT_EQ(made(State::listed, "{host: ray.test}"), "+c-head-ingress");
  EXPECT_EQ(made(State::pending, "{host: ray.test}"), "");
  EXPECT_EQ(made(State::unserved, "{}"), "+c-head-ingress");
}

TEST(DelegatedAuth, MakesTheCallersSecretAfterItsAccount) {
  Scene scene({.spec = "{rayVersion: 2.55.0, authOptions: {enableK8sTokenAuth: true}}"}, {});
  const Plan first = scene.pass();
  EXPECT_EQ(summary(first.prerequisites), "?ServiceAccount ?Role ?RoleBinding");
  scene.answer(first.prerequisites, Outcome::Kind::done);
  EXPECT_EQ(summary(scene.pass().prerequisites), "?Secret");
}

}  // namespace
}  // namespace rayway::plan::cluster::testing
