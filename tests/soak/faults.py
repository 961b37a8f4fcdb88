"""What happens to the operator. Each fault waits for proof that the operator met it."""

import random
from dataclasses import dataclass

from tests.harness import ControlPlane, refusal
from tests.harness.proxy import Fault, Request, Watch

from .churn import Churn
from .operators import WRITES, Operators
from .verdicts import HeadWatch
from .workloads import KINDS


@dataclass
class Faults:
    plane: ControlPlane
    operators: Operators
    churn: Churn
    heads: HeadWatch
    dice: random.Random

    def shuffled(self) -> list:
        faults = [
            self.kill_the_leader,
            self.kill_the_standby,
            self.replace_the_leader,
            self.pause_the_leader_past_its_lease,
            self.restart_the_api_server,
            self.compact_etcd,
            self.reply_409,
            self.reply_429,
            self.reply_500,
            self.lose_replies,
            self.deny_by_quota,
            self.deny_by_admission,
            self.delete_a_namespace,
        ]
        self.dice.shuffle(faults)
        return faults

    def kill_the_leader(self) -> None:
        """At a write, which is carried out."""
        leader = self.operators.leader()
        process, proxy = leader.process, self.operators.proxy
        with self.operators.injecting(
            lambda request: process.kill() or proxy.lose_reply(request),
            lambda request: request.verb in WRITES and request.resource not in ("leases", "events"),
        ):
            process.wait(60)
        leader.kill()
        leader.start()

    def kill_the_standby(self) -> None:
        leader = self.operators.leader()
        (standby,) = (replica for replica in self.operators.replicas if replica is not leader)
        standby.kill()
        standby.start()

    def replace_the_leader(self) -> None:
        leader = self.operators.leader()
        leader.stop()
        leader.start()

    def pause_the_leader_past_its_lease(self) -> None:
        leader = self.operators.leader()
        leader.pause()
        self.operators.leader(but=leader)
        leader.resume()
        assert leader.wait() == 1
        leader.start()

    def restart_the_api_server(self) -> None:
        # Until it is ready it lists no CRDs, and the namespace controller would remove a
        # namespace with Ray's objects still in it.
        self.plane.stop_controllers()
        self.plane.restart_api_server()
        self.plane.start_controllers()

    def compact_etcd(self) -> None:
        """While the operator's watches are behind, so that they cannot resume."""
        watches, behind = self.silence_watches(), self.heads.version
        self.operators.until(lambda: self.heads.version > behind + 20, "pods to change")
        self.plane.compact(self.heads.version)
        lists = self.operators.counts["lists of pods"]
        for watch in watches:
            watch.cut()
        self.operators.until(lambda: self.operators.counts["lists of pods"] > lists, "a new list")

    def silence_watches(self) -> list[Watch]:
        proxy = self.operators.proxy
        self.operators.until(lambda: proxy.watches("pods"), "a watch")
        resources = ["pods", *self.dice.sample([*KINDS, "services", "endpointslices"], 2)]
        watches = [watch for resource in resources for watch in proxy.watches(resource)]
        for watch in watches:
            watch.silent = True
        return watches

    def reply_409(self) -> None:
        self._spoil(lambda _: refusal(409, "Conflict"), WRITES)

    def reply_429(self) -> None:
        self._spoil(lambda _: refusal(429, "TooManyRequests", retry_after="1"))

    def reply_500(self) -> None:
        self._spoil(lambda _: refusal(500, "InternalError"))

    def lose_replies(self) -> None:
        self._spoil(self.operators.proxy.lose_reply, WRITES)

    def deny_by_quota(self) -> None:
        none = dict.fromkeys(("pods", "services", "secrets"), "0")
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}}
        for api in self.churn.namespaces:
            api.create(quota | {"spec": {"hard": none}})
            api.patch("resourcequotas/status", "none", {"status": {"hard": none, "used": none}})
        self.operators.until_more(403, by=10)
        for api in self.churn.namespaces:
            api.delete("resourcequotas", "none")

    def deny_by_admission(self) -> None:
        """Every write of the operator but to its Lease: deletions, finalizers and status too."""
        rule = {"apiGroups": ["", "ray.io"], "apiVersions": ["*"], "resources": ["*/*"]}
        policy = {
            "matchConstraints": {"resourceRules": [rule | {"operations": ["*"]}]},
            "validations": [
                {"expression": "request.userInfo.username != 'operator'", "reason": "Forbidden"}
            ],
        }
        binding = {"policyName": "deny", "validationActions": ["Deny"]}
        common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "deny"}}
        admin = self.plane.admin
        admin.create(common | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
        admin.create(common | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
        self.operators.until_more(403, by=30)
        admin.delete("validatingadmissionpolicybindings", "deny")
        admin.delete("validatingadmissionpolicies", "deny")

    def delete_a_namespace(self) -> None:
        self.churn.replace_namespace(self.dice.randrange(len(self.churn.namespaces)))

    def _spoil(self, fault: Fault, verbs: tuple[str, ...] = (*WRITES, "GET", "LIST", "WATCH")):
        dice = random.Random(self.dice.random())

        def is_chosen(request: Request) -> bool:
            return request.verb in verbs and request.resource != "events" and dice.random() < 0.4

        with self.operators.injecting(fault, is_chosen):
            self.operators.until_more("injected", by=30)
