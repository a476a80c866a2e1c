# This KEDA example keeps the pods of the Deployment `embed` about 70 % busy on their accelerators.
# Change the names, and set serverAddress to a Prometheus that has loaded rules.yml.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: embed
  namespace: ml
spec:
  scaleTargetRef:
    name: embed
  # Without a pod there is no load to measure, so KEDA could not scale up from 0.
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # The query is a sum, because KEDA divides it by the threshold to get the number of pods.
        query: sum(pod:accel_utilization:rate2m{namespace="ml", pod=~"embed-[^-]+-[^-]+"})
        threshold: "0.7"
        # A missing series must not be mistaken for an idle Deployment.
        ignoreNullValues: "false"
