"""The packages that the engine needs."""

# Each one's requirement for pip, by the name that it is imported under.
ENGINE_PACKAGES = {
    "torch": "torch>=2.6,<2.14",
    "numpy": "numpy",
    "safetensors": "safetensors>=0.4",
    "sklearn": "scikit-learn>=1.3",
    "skimage": "scikit-image>=0.22",
}
