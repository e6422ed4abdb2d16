"""The config file."""

from softsensor.config.loading import load
from softsensor.config.schema import Config, HttpSettings, SensorConfig

__all__ = ["Config", "HttpSettings", "SensorConfig", "load"]
