"""The packages that the engine needs."""

# Each one's requirement, by the name that it is imported under. PyTorch 2.14 is the last with a
# build for NVIDIA cards before Turing.
ENGINE_PACKAGES = {
    "torch": "torch>=2.6,<2.15",
    "numpy": "numpy",
    "safetensors": "safetensors>=0.4",
    "sklearn": "scikit-learn>=1.3",
    "skimage": "scikit-image>=0.22",
}
# PyTorch's last release for Intel Macs cannot exchange arrays with numpy 2.
INTEL_MAC_PACKAGES = {**ENGINE_PACKAGES, "torch": "torch==2.2.2", "numpy": "numpy<2"}
