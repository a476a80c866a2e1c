# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - daemonset.yaml
  - service.yaml
  - ../monitoring
