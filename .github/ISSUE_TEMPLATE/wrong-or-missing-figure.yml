name: A figure is wrong or missing
description: We have none of this hardware, so we need a capture of your machine to fix the figure.
body:
  - type: textarea
    id: capture
    attributes:
      label: Capture
      description: |
        While your model is running, run this command, and drag `capture.txt` into the box:

            sudo accelstat doctor --capture=capture.txt

        The command takes a few seconds. It redacts host and user names, serial numbers, instance
        ids, command lines and kernel addresses. It keeps the names of processes, scripts, pods and
        models. The capture is plain text, so you can read it before you upload it.
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What was running, and what did you expect to see?
      description: If another tool shows the figure, paste its output from the same time.
    validations:
      required: true
  - type: textarea
    id: check
    attributes:
      label: Output of scripts/check-hardware
      description: |
        If PyTorch can use your GPU, run this in a checkout while the GPU is idle, and paste its table:

            python3 scripts/check-hardware --capture=check-capture.txt

        It takes about five minutes, and changes no setting. Please attach that capture too.
      render: text
  - type: input
    id: machine
    attributes:
      label: Machine and OS
      placeholder: MacBook Air M3, macOS 26.1
