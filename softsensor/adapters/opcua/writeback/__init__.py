"""Writes predictions to the control system."""

from softsensor.adapters.opcua.writeback.claim import Claim
from softsensor.adapters.opcua.writeback.writer import WriteBack

__all__ = ["Claim", "WriteBack"]
