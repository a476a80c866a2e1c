# An example for KEDA: keeps the pods of the Deployment `embed` about 70 % busy on their
# accelerators. Change the names, and the address to that of a Prometheus with rules.yml.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: embed
  namespace: ml
spec:
  scaleTargetRef:
    name: embed
  # With no pod there is no load to measure, so it cannot scale up from 0.
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # A sum, because KEDA asks for the result divided by the threshold as the number of pods.
        query: sum(pod:accel_utilization:rate2m{namespace="ml", pod=~"embed-[^-]+-[^-]+"})
        threshold: "0.7"
        # A figure that is missing must not pass for an idle Deployment.
        ignoreNullValues: "false"
