# The site's navigation. A page that is not here fails `make docs`.
root: README
subtrees:
  - caption: Start
    entries:
      - file: docs/install
      - file: docs/tutorial
      - file: examples/README
  - caption: Data
    entries:
      - file: docs/data
      - file: docs/images
      - file: docs/formats
        entries:
          - glob: docs/formats/*
  - caption: Encodings and circuits
    entries:
      - file: docs/python
      - file: docs/encodings
      - file: docs/circuits
      - file: docs/openqasm
      - file: docs/measure
      - file: docs/kernels
      - file: docs/devices
  - caption: Training
    entries:
      - file: docs/training
      - file: docs/shuffling
  - caption: Frameworks
    entries:
      - file: docs/pytorch
      - file: docs/jax
      - file: docs/pennylane
      - file: docs/qiskit
      - file: docs/sklearn
      - file: docs/ray
      - file: docs/mahout
  - caption: Other interfaces
    entries:
      - file: docs/command
      - file: docs/c-api
  - caption: Reference
    entries:
      - file: docs/reference/python
      - file: docs/reference/frameworks
      - file: docs/reference/mahout
      - file: docs/reference/c
      - file: docs/reference/command
      - file: docs/limits
      - file: docs/performance
      - file: CHANGELOG
  - caption: Development
    entries:
      - file: docs/architecture
      - file: docs/contributing
