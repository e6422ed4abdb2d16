"""How much the store keeps."""

from pydantic import Field

from softsensor.core.settings import Period, Section


class StoreSettings(Section):
    keep: Period = 400 * 86400.0
    """How long readings and predictions stay; imported history, from its import. Undelivered ones stay longer."""
    max_megabytes: float = Field(default=4096.0, ge=1)
    """Cap on readings and predictions, the outbox included. At the cap the oldest go first. Assays never go."""
