"""The daemon's state, as the API shows it."""

import math
from dataclasses import asdict

from softsensor import __version__
from softsensor.adapters.store.sensor.published import fresh_for
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.output.causes import CAUSES
from softsensor.core.output.performance import Performance
from softsensor.core.output.status import Assessment
from softsensor.core.records import ModelRecord, PlantEvent, Prediction
from softsensor.core.settings import ANALYSER, GRADE
from softsensor.core.signals.readings import Quality
from softsensor.core.times import rough_duration
from softsensor.daemon.api.schemas import answers
from softsensor.daemon.sensor.actions import event_revision
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.service import Daemon
from softsensor.daemon.training.retunes import Retrain

_SKEW_TO_REPORT = 30.0
# A stored verdict keeps this ending after the engineer has decided.
_WAITS_FOR_APPROVAL = " It waits for an engineer's approval."
_LOSS_SHOWN_FOR = 86400.0


def status_view(daemon: Daemon) -> answers.StatusView:
    return answers.StatusView(
        version=__version__,
        now=daemon.clock.now(),
        timezone=daemon.config.timezone,
        simulated=daemon.config.simulated,
        opcua_connected=daemon.servers.all_connected,
        servers=[
            answers.ServerView(name=name, address=server.active.settings.address, connected=server.connected)
            for name, server in daemon.servers.by_name.items()
        ],
        influxdb=daemon.delivery is not None,
        outbox=answers.OutboxView.model_validate(daemon.housekeeping.outbox),
        problems=_problems(daemon),
        sensors=[sensor_view(daemon, runner) for runner in daemon.runners.values()],
    )


def _problems(daemon: Daemon) -> list[str]:
    problems = [
        *daemon.health_problems,
        *daemon.servers.problems(),
        daemon.store.samples.problem,
        *daemon.problems.messages,
    ]
    if daemon.delivery:
        state = daemon.delivery.state
        problems += [state.problem, state.refusal and f"InfluxDB refuses points for good: {state.refusal}"]
    if (ahead := daemon.clock.ahead) > _SKEW_TO_REPORT:
        problems.append(
            f"the machine's clock is {rough_duration(ahead)} behind the stored samples; correct it. If it is right, "
            "the daemon goes back to it within the hour, once the OPC UA server's clock agrees"
        )
    if (lost_at := daemon.housekeeping.last_loss_at) and daemon.clock.now() - lost_at < _LOSS_SHOWN_FOR:
        counts = daemon.housekeeping.outbox
        problems.append(
            f"{counts.lost} samples have been lost and {counts.set_aside} lines set aside, some in the last day; "
            "check free disk space, store.max_megabytes and InfluxDB"
        )
    return list(filter(None, problems))


def sensor_view(daemon: Daemon, runner: SensorRunner) -> answers.SensorView:
    settings, engine, latest, registry = runner.settings, runner.engine, runner.latest, runner.engine.registry
    age = runner.clock.pace() - latest.paced_at if latest else None
    # An old number is never shown as live, whatever has held up the loop.
    if latest and (age or 0) <= fresh_for(settings) and daemon.is_sampling:
        assessment, prediction = latest.assessment, latest.sample.prediction
    else:
        assessment = Assessment({"fault": "sampling has stalled"} if latest else {"no_inputs": "no sample yet"})
        prediction = Prediction(0, assessment.status, assessment.reason)
    spec = settings.spec_of(assessment.grade)
    link = daemon.poller.links.get(runner.name)
    inputs = _input_views(runner)
    return answers.SensorView(
        name=runner.name,
        unit=settings.unit,
        status=prediction.status,
        reason=prediction.reason,
        remedy=assessment.remedy,
        causes=list(assessment.causes),
        at=latest.sample.prediction.at if latest else None,
        age=age,
        sample_period=settings.sample_period,
        value=prediction.value,
        lower=prediction.lower,
        upper=prediction.upper,
        bias=prediction.bias,
        control_value=prediction.control_value,
        ok_for_control=prediction.ok_for_control,
        control_reason=engine.why_not_ok(prediction),
        notices=[
            answers.NoticeView(cause=key, text=words, remedy=CAUSES[key].remedy)
            for key, words in assessment.notices.items()
        ],
        spec=answers.SpecView.model_validate(spec) if spec else None,
        off_spec=prediction.off_spec,
        look_ahead=settings.look_ahead,
        ahead=prediction.ahead,
        settled=prediction.settled,
        tolerance=settings.tolerance,
        inputs=inputs,
        grade=_grade(inputs) if assessment.grade is not None else None,
        analyser=_analyser_view(runner, inputs, assessment),
        assays=engine.fitted.paired,
        min_assays=settings.min_assays,
        last_assay_at=engine.fitted.last_drawn_at,
        model=model_view(engine.fitted.model.record, registry) if engine.fitted.model else None,
        shadow=registry.shadow or None,
        held=registry.pinned,
        can_roll_back=len(registry.lineage) > 1,
        rollback_to=registry.rolled_back().serving if len(registry.lineage) > 1 else None,
        in_service=engine.in_service,
        retrain=retrain_view(daemon.retunes.latest(runner.name), registry),
        next_retune=None if registry.pinned or math.isinf(engine.retune_due_at) else engine.retune_due_at,
        recent=performance_view(runner.performance) if runner.performance else None,
        missed_samples=link.missed_samples if link else 0,
        problems=[*runner.problems.messages, *(link.problems if link else [])],
    )


def _input_views(runner: SensorRunner) -> list[answers.InputView]:
    if (latest := runner.latest) is None:
        return []
    sample, settings = latest.sample, runner.settings
    signals = settings.read_tags | settings.inputs
    texts = {name: tag.text for name, tag in zip(sample.inputs, latest.tags, strict=False)}
    lab_inputs = runner.engine.lab_inputs
    problems = {name: tag.problem for name, tag in zip(sample.inputs, latest.tags, strict=False)}
    return [
        answers.InputView(
            name=name,
            unit=signals[name].unit,
            value=value if math.isfinite(value) else None,
            quality=latest.assessment.faults.get(name, Quality(quality)).name.lower(),
            problem=problems.get(name, ""),
            kind=signals[name].kind,
            expression=settings.inputs[name].expression if name in settings.inputs else "",
            drawn_at=lab_inputs[name].last_drawn_at if name in lab_inputs else None,
            text=texts.get(name) if math.isfinite(value) else None,
        )
        for name, value, quality in zip(sample.inputs, sample.values, sample.quality, strict=True)
        if name in signals
    ]


def _grade(inputs: list[answers.InputView]) -> str | None:
    for tag in inputs:
        if tag.name == GRADE and tag.value is not None:
            return tag.text or f"{tag.value:.15g}"
    return None


def _analyser_view(
    runner: SensorRunner, inputs: list[answers.InputView], assessment: Assessment
) -> answers.AnalyserView | None:
    if runner.settings.analyser is None:
        return None
    calibration = runner.engine.fitted.calibration
    return answers.AnalyserView(
        value=next((tag.value for tag in inputs if tag.name == ANALYSER), None),
        bias=calibration.bias if calibration else None,
        correction=assessment.correction,
    )


def model_view(record: ModelRecord, registry: ModelRegistry, has_served: bool = True) -> answers.ModelView:
    states = {registry.serving: "serving", registry.shadow: "shadow"}
    state = states.get(record.version, "retired" if has_served else "rejected")
    verdict = record.verdict if state == "shadow" else record.verdict.removesuffix(_WAITS_FOR_APPROVAL)
    shown = {"state": state, "verdict": verdict, "inputs": record.responses}
    return answers.ModelView.model_validate(vars(record) | shown)


def performance_view(performance: Performance) -> answers.PerformanceView:
    return answers.PerformanceView.model_validate(vars(performance) | {"assays": len(performance.errors)})


def retrain_view(retrain: Retrain, registry: ModelRegistry) -> answers.RetrainView:
    blocked = retrain.outcome == "unchanged" and registry.pinned
    return answers.RetrainView.model_validate(vars(retrain) | {"blocked": blocked})


def event_view(event: PlantEvent) -> answers.EventView:
    return answers.EventView.model_validate(asdict(event) | {"revision": event_revision(event)})
