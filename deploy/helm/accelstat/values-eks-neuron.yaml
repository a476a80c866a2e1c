# Values for Inferentia and Trainium nodes on EKS with kube-prometheus-stack.

neuron:
  hostConfig: true
  # Disable the monitor to read only sysfs, which needs no privileged container.
  monitor:
    enabled: true

# kube-prometheus-stack selects these resources by the name of its own Helm release. Change both
# labels if your release has another name.
serviceMonitor:
  enabled: true
  labels:
    release: kube-prometheus-stack
prometheusRule:
  enabled: true
  labels:
    release: kube-prometheus-stack

dashboards:
  enabled: true

# A node needs to match only one term. Not every node image sets the label, and the list cannot
# include future instance types.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: neuron.amazonaws.com/present, operator: In, values: ["true"]}
        - matchExpressions:
            - key: node.kubernetes.io/instance-type
              operator: In
              values:
                - inf1.xlarge
                - inf1.2xlarge
                - inf1.6xlarge
                - inf1.24xlarge
                - inf2.xlarge
                - inf2.8xlarge
                - inf2.24xlarge
                - inf2.48xlarge
                - trn1.2xlarge
                - trn1.32xlarge
                - trn1n.32xlarge
                - trn2.3xlarge
                - trn2.48xlarge
                - trn2u.48xlarge
