"""Mass and energy balances of a seven-effect counter-current evaporator with a product flash tank.

Steam heats effect 1, and each effect's vapour heats the next. Liquor enters effect 7 and leaves effect 1.
Mixing is ideal: a tonne of water is a cubic metre, and a cubic metre of liquor has the heat capacity of one of water.
Units are m³, t, kg of caustic, MJ, °C and minutes. Plain floats, as arrays of seven are slower.
"""

from dataclasses import dataclass

STEP = 60.0  # seconds; every rate below is for one step

HEAT_CAPACITY = 4.19  # MJ/(m³ K)
VAPOUR_ENTHALPY_AT_0 = 2505.0  # MJ/t; with the slope, a line through the steam tables from 40 to 150 °C
VAPOUR_ENTHALPY_SLOPE = 1.66
STEAM_ENTHALPY_AT_160 = 2770.0  # MJ/t, slightly superheated at 0.5 MPa
STEAM_HEAT_CAPACITY = 2.3  # MJ/(t K)
BOILING_RISE = 0.04  # K for each g/L
CLEAN_CONDUCTANCE = (200.0, 180.0, 160.0, 140.0, 170.0, 130.0, 90.0)  # UA, MJ/(K min), effects 1 to 7
FULL_SCALE_RESISTANCE = (0.9, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1)  # over the clean one; hot tubes scale most
HEEL = 14.0  # m³ that stay in a vessel when nothing flows
LEVEL_LAG = 2.5  # min; a level controller passes on what is above the heel in this time
PRESSURE_LAG = 8.0  # min
FLASH_INTO = 4  # the flash tank's vapour joins that which heats effect 5
EFFECTS = len(CLEAN_CONDUCTANCE)


@dataclass(slots=True)
class Vessel:
    volume: float = 28.0
    caustic: float = 28.0 * 200
    temperature: float = 80.0
    vapour_temperature: float = 70.0  # at which its vapour condenses; set by its pressure
    duty: float = 0.0  # heat through its tubes in the last step


@dataclass(slots=True)
class Totals:
    """All that has crossed the boundary of the train."""

    feed: float = 0.0
    product: float = 0.0
    evaporated: float = 0.0
    caustic_in: float = 0.0
    caustic_out: float = 0.0
    heat_in: float = 0.0
    heat_out: float = 0.0


class Train:
    def __init__(self) -> None:
        self.effects = [Vessel() for _ in range(EFFECTS)]
        self.flash = Vessel()
        self.totals = Totals()

    def step(
        self,
        feed_temperature: float,
        feed: float,
        feed_concentration: float,
        steam_temperature: float,
        steam: float,
        condenser_temperature: float,
        loss: float,
        scale: float,
    ) -> float:
        """Runs one step and returns the flash tank's concentration in g/L.

        `feed` and `steam` are amounts in this step, `loss` is the share of each heating vapour that is vented or
        lost through the walls, and `scale` goes from 0 (clean) to 1.
        """
        effects, flash, totals = self.effects, self.flash, self.totals
        totals.feed += feed
        totals.caustic_in += feed * feed_concentration

        # Against the vapour: liquor moves on, and each pressure tends to that which drives the next effect's duty.
        flow, concentration, temperature, condensing = feed, feed_concentration, feed_temperature, condenser_temperature
        for index in range(EFFECTS - 1, -1, -1):
            effect = effects[index]
            effect.vapour_temperature += (condensing - effect.vapour_temperature) / PRESSURE_LAG
            resistance = (1 + scale * FULL_SCALE_RESISTANCE[index]) / CLEAN_CONDUCTANCE[index]
            condensing = effect.vapour_temperature + effect.duty * resistance
            flow, concentration, temperature = _pass_liquor(effect, flow, concentration, temperature)
            condensing += BOILING_RISE * concentration
        flash.vapour_temperature = effects[FLASH_INTO - 1].vapour_temperature
        flow, concentration, temperature = _pass_liquor(flash, flow, concentration, temperature)
        totals.product += flow
        totals.caustic_out += flow * concentration
        heat_out = flow * HEAT_CAPACITY * temperature

        # With the vapour: it condenses in the next effect's chest, and the condensate leaves the train.
        flashed, flashed_heat = _boil(flash, 0.0)
        vapour, heat = steam, steam * (STEAM_ENTHALPY_AT_160 + STEAM_HEAT_CAPACITY * (steam_temperature - 160))
        totals.heat_in += heat + feed * HEAT_CAPACITY * feed_temperature
        evaporated = flashed
        for index, effect in enumerate(effects):
            if index == FLASH_INTO:
                vapour, heat = vapour + flashed, heat + flashed_heat
            duty = (heat - vapour * HEAT_CAPACITY * condensing) * (1 - loss)
            heat_out += heat - duty
            vapour, heat = _boil(effect, duty)
            evaporated += vapour
            condensing = effect.vapour_temperature
        totals.evaporated += evaporated
        totals.heat_out += heat_out + heat
        return flash.caustic / flash.volume


def _pass_liquor(vessel: Vessel, flow: float, concentration: float, temperature: float) -> tuple[float, float, float]:
    """Mixes in a stream, and returns the flow, concentration and temperature of the one that leaves."""
    volume, own_temperature = vessel.volume, vessel.temperature
    own_concentration = vessel.caustic / volume
    out = (volume - HEEL) / LEVEL_LAG if volume > HEEL else 0.0
    vessel.volume = volume = volume + flow - out
    vessel.caustic += flow * concentration - out * own_concentration
    vessel.temperature += flow * (temperature - own_temperature) / volume
    return out, own_concentration, own_temperature


def _boil(vessel: Vessel, duty: float) -> tuple[float, float]:
    """Adds heat. What would lift the liquor above its boiling point makes vapour: returns its mass and enthalpy."""
    vessel.duty = duty
    volume = vessel.volume
    boiling = vessel.vapour_temperature + BOILING_RISE * vessel.caustic / volume
    surplus = duty + volume * HEAT_CAPACITY * (vessel.temperature - boiling)
    if surplus <= 0:
        vessel.temperature += duty / (volume * HEAT_CAPACITY)
        return 0.0, 0.0
    enthalpy = VAPOUR_ENTHALPY_AT_0 + VAPOUR_ENTHALPY_SLOPE * boiling
    vapour = surplus / (enthalpy - HEAT_CAPACITY * boiling)
    vessel.volume, vessel.temperature = volume - vapour, boiling
    return vapour, vapour * enthalpy
