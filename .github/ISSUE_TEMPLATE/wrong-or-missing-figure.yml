name: A figure is wrong or missing
description: We have none of this hardware, so a capture of your machine is how it gets fixed.
body:
  - type: textarea
    id: capture
    attributes:
      label: Capture
      description: |
        While your model is running, run this, and drag `capture.txt` into the box:

            sudo accelstat doctor --capture=capture.txt

        It takes a few seconds. Host and user names, serial numbers, instance ids, command lines
        and kernel addresses are masked. The names of processes, scripts, pods and models are not.
        It is plain text, so you can read it first.
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What was running, and what did you expect to see?
      description: If another tool shows the figure, paste its output from the same time.
    validations:
      required: true
  - type: input
    id: machine
    attributes:
      label: Machine and OS
      placeholder: MacBook Air M3, macOS 26.1
