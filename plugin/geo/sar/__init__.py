"""From a downloaded SAR product to a calibrated scene."""
