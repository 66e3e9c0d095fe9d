name: floewise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - qgis >=3.44,<3.45
  - pytorch-cpu >=2.6,<2.15
  - numpy
  - scipy
  - scikit-learn >=1.3
  - scikit-image >=0.22
  - matplotlib-base >=3.6
  - safetensors >=0.4
  - pip
  - pytest
  - hypothesis
  - ruff
  - mypy
  - bandit
  - actionlint
  - pip:
      - pytest-qgis
      - detect-secrets
      - hatchling
