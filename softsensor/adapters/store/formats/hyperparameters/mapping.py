"""Between the model's classes and the latest stored format, field by field. Each pair of functions stands together."""

import numpy as np

from softsensor.adapters.store.formats.hyperparameters import format_2 as stored
from softsensor.model import Dynamics, Hyperparameters
from softsensor.model.features.bank import Bank
from softsensor.model.features.draw_times import DrawTimeError
from softsensor.model.features.gaps import GapFiller
from softsensor.model.features.inputs import InputScale
from softsensor.model.features.region import Region
from softsensor.model.features.units import Units
from softsensor.model.kernels.base import Kernel, Term
from softsensor.model.kernels.drift import Drift
from softsensor.model.kernels.linear import Linear
from softsensor.model.kernels.radial import Radial
from softsensor.model.members.member import Member


def stored_model(model: Hyperparameters) -> stored.Model:
    units = model.units
    error = units.draw_time_error
    return stored.Model(
        inputs=_stored_inputs(units.inputs),
        centre=units.centre,
        spread=units.spread,
        interval=units.interval,
        cell_importance=units.cell_importance.tolist(),
        draw_time_error=stored.DrawTimeError(response=error.response.tolist(), reach=error.reach) if error else None,
        members=[_stored_member(member) for member in model.members],
        region=stored.Region(focus=model.region.focus.tolist(), radius=model.region.radius),
        dynamics=[stored.Dynamics(dead_time=one.dead_time, lag=one.lag, weight=one.weight) for one in model.dynamics],
        assays=model.assays,
        tuned_until=model.tuned_until,
        max_assays=model.max_assays,
    )


def hyperparameters(model: stored.Model) -> Hyperparameters:
    error = model.draw_time_error
    units = Units(
        inputs=_inputs(model.inputs),
        centre=model.centre,
        spread=model.spread,
        interval=model.interval,
        cell_importance=np.array(model.cell_importance),
        draw_time_error=DrawTimeError(response=np.array(error.response), reach=error.reach) if error else None,
    )
    return Hyperparameters(
        units=units,
        members=tuple(_member(member) for member in model.members),
        region=Region(focus=np.array(model.region.focus), radius=model.region.radius),
        dynamics=tuple(Dynamics(dead_time=one.dead_time, lag=one.lag, weight=one.weight) for one in model.dynamics),
        assays=model.assays,
        tuned_until=model.tuned_until,
        max_assays=model.max_assays,
    )


def _stored_inputs(inputs: InputScale) -> stored.Inputs:
    return stored.Inputs(
        centres=inputs.centres.tolist(),
        per_unit=inputs.per_unit.tolist(),
        precision=inputs.gap_filler.precision.tolist(),
        memory=inputs.gap_filler.memory.tolist(),
        robust=inputs.robust,
        dead_times=list(inputs.dead_times),
        lags=list(inputs.lags),
    )


def _inputs(inputs: stored.Inputs) -> InputScale:
    return InputScale(
        centres=np.array(inputs.centres),
        per_unit=np.array(inputs.per_unit),
        gap_filler=GapFiller(precision=np.array(inputs.precision), memory=np.array(inputs.memory)),
        robust=inputs.robust,
        dead_times=tuple(inputs.dead_times),
        lags=tuple(inputs.lags),
    )


def _stored_member(member: Member) -> stored.Member:
    return stored.Member(
        name=member.name,
        terms=[_stored_term(term) for term in member.kernel.terms],
        C=member.C,
        skew=member.skew,
        variance_scale=member.variance_scale,
        pinned=None if member.pinned is None else member.pinned.tolist(),
    )


def _member(member: stored.Member) -> Member:
    return Member(
        name=member.name,
        kernel=Kernel(tuple(_term(term) for term in member.terms)),
        C=member.C,
        skew=member.skew,
        variance_scale=member.variance_scale,
        pinned=None if member.pinned is None else np.array(member.pinned),
    )


def _stored_term(term: Term) -> stored.Term:
    match term:
        case Radial():
            bank = _stored_bank(term.bank)
            return stored.RadialTerm(bank=bank, variance=term.variance, fade_time=term.fade_time, sigma=term.sigma)
        case Linear():
            return stored.LinearTerm(bank=_stored_bank(term.bank))
        case Drift():
            return stored.DriftTerm(
                fast_variance=term.fast_variance,
                fast_time=term.fast_time,
                slow_variance=term.slow_variance,
                slow_time=term.slow_time,
            )
    raise TypeError(f"the model format has no type for the kernel term {type(term).__name__}")


def _term(term: stored.Term) -> Term:
    match term:
        case stored.RadialTerm():
            return Radial(bank=_bank(term.bank), variance=term.variance, fade_time=term.fade_time, sigma=term.sigma)
        case stored.LinearTerm():
            return Linear(bank=_bank(term.bank))
        case stored.DriftTerm():
            return Drift(
                fast_variance=term.fast_variance,
                fast_time=term.fast_time,
                slow_variance=term.slow_variance,
                slow_time=term.slow_time,
            )


def _stored_bank(bank: Bank) -> stored.Bank:
    return stored.Bank(centres=bank.centres.tolist(), widths=bank.widths.tolist(), weights=bank.weights.tolist())


def _bank(bank: stored.Bank) -> Bank:
    return Bank(centres=np.array(bank.centres), widths=np.array(bank.widths), weights=np.array(bank.weights))
