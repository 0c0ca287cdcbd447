"""The Kubernetes objects of a space, which has a namespace to itself."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planbus import deploying
from planbus.accounts.files import read_login
from planbus.catalog import revision_of
from planbus.core.codec import fingerprint
from planbus.deploying import GATEWAY_PORT, METRICS_PORT, Container, Json, Packs, applier, containers, required
from planbus.errors import PlanbusError
from planbus.settings import Settings

SHARED = "planbus"
"""The name of the ConfigMap of settings, and of the Secret from which each pod takes only its own keys."""
OPERATOR = Container("operator", [], set())
USER = 10001
MOUNTS = {"data": "/data", "tmp": "/tmp", "certificates": "/etc/planbus"}


def _name(container: Container) -> str:
    return f"planbus-{container.name}"


def _labels(container: Container) -> Json:
    return {"app.kubernetes.io/name": "planbus", "app.kubernetes.io/component": container.name}


def _object(api: str, kind: str, container: Container, **fields: Any) -> Json:
    metadata = {"name": _name(container), "labels": _labels(container)}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


@dataclass(frozen=True)
class Manifests:
    packs: Packs
    settings: Settings
    image: str
    prometheus: str | None
    """Without it there are no scalers."""
    min_replicas: int = 1

    def objects(self) -> Iterator[Json]:
        yield _object("v1", "ServiceAccount", OPERATOR, automountServiceAccountToken=False)
        for folder, pack in self.packs.items():
            yield self._job(applier(folder, pack), revision_of(pack))
        for container in containers(self.packs):
            yield _object("v1", "ServiceAccount", container, automountServiceAccountToken=False)
            yield self._deployment(container)
            if container.service == "gateway":
                ports = [{"name": "http", "port": 80, "targetPort": "http"}]
                yield _object("v1", "Service", container, spec={"selector": _labels(container), "ports": ports})
            elif container.is_worker and self.prometheus:
                yield self._scaler(container)

    def _job(self, container: Container, revision: str) -> Json:
        pod = self._pod(container, OPERATOR, {}) | {"restartPolicy": "OnFailure"}
        job = _object("batch/v1", "Job", container, spec={"ttlSecondsAfterFinished": 600, "template": {"spec": pod}})
        job["metadata"]["name"] += f"-{fingerprint([revision, pod])[:8]}"  # a Job cannot be changed, or run again
        return job

    def _deployment(self, container: Container) -> Json:
        """It names no count of replicas, so that applying it again undoes no scaling."""

        def probe(path: str, failures: int) -> Json:
            ask = {"path": path, "port": "metrics"}
            return {"httpGet": ask, "periodSeconds": 10, "timeoutSeconds": 5, "failureThreshold": failures}

        ports = [{"name": "metrics", "containerPort": METRICS_PORT}]
        serving = {
            "ports": ports,
            "startupProbe": probe("/livez", 60) | {"periodSeconds": 2},
            "livenessProbe": probe("/livez", 6),
            "readinessProbe": probe("/readyz", 2),
        }
        if container.service == "gateway":
            ports.append({"name": "http", "containerPort": GATEWAY_PORT})
            serving["lifecycle"] = {"preStop": {"sleep": {"seconds": 5}}}  # until the Service has dropped it
        grace = deploying.grace_seconds(self.settings)
        scrape = {"prometheus.io/scrape": "true", "prometheus.io/port": str(METRICS_PORT)}
        template = {
            "metadata": {"labels": _labels(container), "annotations": scrape},
            "spec": self._pod(container, container, serving) | {"terminationGracePeriodSeconds": grace},
        }
        spec = {"selector": {"matchLabels": _labels(container)}, "template": template}
        return _object("apps/v1", "Deployment", container, spec=spec)

    def _pod(self, container: Container, account: Container, more: Json) -> Json:
        return {
            "serviceAccountName": _name(account),
            # Or a Service named like a setting, such as planbus-gateway, would set PLANBUS_GATEWAY_PORT.
            "enableServiceLinks": False,
            "securityContext": {"runAsNonRoot": True, "runAsUser": USER, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [
                {
                    "name": "planbus",
                    "image": self.image,
                    "args": list(map(deploying.literal, container.arguments)),
                    "envFrom": [{"configMapRef": {"name": SHARED}}, {"secretRef": {"name": _name(account)}}],
                    "env": self._variables(container),
                    "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": "2Gi"}},
                    "securityContext": {
                        "allowPrivilegeEscalation": False,
                        "readOnlyRootFilesystem": True,
                        "capabilities": {"drop": ["ALL"]},
                    },
                    "volumeMounts": [{"name": name, "mountPath": path} for name, path in MOUNTS.items()],
                    **more,
                }
            ],
            "volumes": [
                {"name": "data", "emptyDir": {}},
                {"name": "tmp", "emptyDir": {}},
                {"name": "certificates", "configMap": {"name": "planbus-certificates", "optional": True}},
            ],
        }

    def _variables(self, container: Container) -> list[Json]:
        """These win over the ConfigMap."""
        fixed, musts = deploying.fixed(container, self.packs, self.settings), required(self.packs)
        return [{"name": name, "value": value} for name, value in fixed.items()] + [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": SHARED, "key": name, "optional": name not in musts}}}
            for name in sorted(container.secrets)
        ]

    def _scaler(self, container: Container) -> Json:
        """On the rule in scaling.yml. While that has no value, the count stays as it is."""
        labels = f"space={json.dumps(self.settings.space)}, service={json.dumps(container.service)}"
        query = {"serverAddress": self.prometheus, "query": f"planbus:wanted_replicas{{{labels}}}"}
        # A minute is long enough for a dependency that has slowed to show as such.
        behavior = {"scaleUp": {"stabilizationWindowSeconds": 60}, "scaleDown": {"stabilizationWindowSeconds": 300}}
        spec = {
            "scaleTargetRef": {"name": _name(container)},
            "minReplicaCount": self.min_replicas,
            "maxReplicaCount": self.settings.partitions,
            "pollingInterval": 15,
            "advanced": {"horizontalPodAutoscalerConfig": {"behavior": behavior}},
            "triggers": [{"type": "prometheus", "metadata": query | {"threshold": "1", "ignoreNullValues": "false"}}],
        }
        return _object("keda.sh/v1alpha1", "ScaledObject", container, spec=spec)


def secrets(packs: Packs, accounts: Path, environment: Mapping[str, str]) -> Iterator[Json]:
    """Each service's account, from the folder that `planbus accounts` wrote, and the packs' variables."""
    everyone = [OPERATOR, *containers(packs)]
    names = set[str]().union(*(container.secrets for container in everyone))
    if missing := sorted(names & required(packs) - environment.keys()):
        raise PlanbusError(f"set {', '.join(missing)}; an empty value deploys without one")
    values = {name: environment[name] for name in sorted(names) if name in environment}
    yield {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": SHARED}, "stringData": values}
    for container in everyone:
        if not (file := accounts / f"{container.service}.env").is_file():
            raise PlanbusError(f"there is no {file}; run `planbus accounts PACK... --out {accounts}` first")
        yield _object("v1", "Secret", container, stringData=read_login(file))
