# Inferentia and Trainium nodes on EKS, beside kube-prometheus-stack. Add your image.repository.

neuron:
  hostConfig: true
  # Turn it off to run on sysfs alone, and without a privileged container.
  monitor:
    enabled: true

# The stack selects by the name of its own Helm release. Change these if yours has another.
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

# Either term is enough. Not every node image sets the label, and no list knows tomorrow's types.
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
