"""The keys of the config file, put together from those of the core and of each adapter."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from softsensor.adapters.files import DEFAULT_TURNAROUND, ReadOptions
from softsensor.adapters.influx.settings import InfluxAssays, InfluxSettings
from softsensor.adapters.lims.settings import SqlAssays
from softsensor.adapters.opcua.settings import AssayNodes, OpcUaSettings, WriteBackNodes
from softsensor.adapters.schedule import next_cron
from softsensor.adapters.store.settings import StoreSettings
from softsensor.config.history import HistorySettings
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.settings import MAX_INPUTS, Duration, InputSettings, Name, Period, Section, SensorSettings
from softsensor.endpoint import DEFAULT_STATE_DIR
from softsensor.errors import UserError

MAX_SENSORS = 1000
MAX_SERVERS = 50
DEFAULT_SERVER = ""  # the name that stands for `[opcua]`


class HttpSettings(Section):
    host: str = "127.0.0.1"
    """The IP address to listen on. Any but loopback needs TLS, or `allow_http`."""
    port: int = Field(default=8650, ge=0, le=65535)
    """0 takes any free port."""
    tls_certificate: Path | None = None
    """The server's certificate chain (PEM)."""
    tls_key: Path | None = None
    """Its private key, as unencrypted PEM."""
    allow_http: bool = False
    """Listen beyond loopback without TLS. Tokens can then be read on the network."""
    open_reads: bool | None = None
    """Whether the page, the API and `/metrics` can be read with no token. If not set, only on loopback."""
    names: tuple[str, ...] = ()
    """Host names, besides `localhost`, under which it may be read with no token."""

    @field_validator("host")
    @classmethod
    def _is_an_address(cls, host: str) -> str:
        try:
            return str(ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            raise ValueError('this is not an IP address; write "127.0.0.1", or "0.0.0.0" for every network') from None

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if bool(self.tls_certificate) != bool(self.tls_key):
            raise ValueError("tls_certificate and tls_key go together; set both")
        if not (self.is_loopback or self.tls_key or self.allow_http):
            raise ValueError("host is open to the network without TLS; set tls_certificate and tls_key, or allow_http")
        return self

    @property
    def is_loopback(self) -> bool:
        return ip_address(self.host).is_loopback


class TrainingSettings(Section):
    timeout: Period = 900.0
    """A retune that takes longer is stopped, and the old model serves on."""
    max_megabytes: int = Field(default=4096, ge=512)
    """Cap on the training process's address space."""


class LabFiles(Section):
    folder: Path | None = None
    """A folder to watch for the lab's exports."""
    column: str = ""
    """The result to use. A file without it is refused."""
    turnaround: Duration = DEFAULT_TURNAROUND
    """Time from draw to report, for imported results that have no report time."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only where a file cannot show it."""
    year_first: bool | None = None
    """Whether 24/01/02 is 2 January 2024. Needed only where a file cannot show it."""
    decimal_comma: bool | None = None
    """Whether 1,234 is a little over one. Needed only where a file cannot show it."""
    encoding: str = ""
    """Such as gbk or cp1251, if names are read wrongly."""
    keep_last: bool = False
    """Of many results with one draw time and no sample id, keep the last. Otherwise such a file is refused."""
    sheet: str = ""
    """Read only this sheet of a workbook."""
    time_column: str = ""
    """The column of draw times, if its header does not show it."""
    reported_column: str = ""
    """The column of report times, if its header does not show it."""


class LabSources(Section):
    """Where the results of one analysis come from, besides hand entry and uploads."""

    assay_nodes: AssayNodes | None = None
    """Take assays from OPC UA."""
    assay_influxdb: InfluxAssays | None = None
    """Take assays from an InfluxDB measurement."""
    assay_sql: SqlAssays | None = None
    """Take assays from a LIMS database."""
    lab_files: LabFiles = LabFiles()
    """How to read the lab's files, and where they arrive."""

    @property
    def has_a_feed(self) -> bool:
        servers = (getattr(self, key) for key in LabSources.model_fields if key != "lab_files")
        return any(servers) or bool(self.lab_files.folder)


class InputConfig(LabSources, InputSettings):
    @model_validator(mode="after")
    def _is_a_lab_result(self) -> Self:
        if not self.lab and (self.has_a_feed or self.lab_files != LabFiles()):
            raise ValueError("it has a source of lab results; add lab = true, or leave that table out")
        return self


class SensorConfig(LabSources, SensorSettings):
    inputs: dict[Name, InputConfig] = Field(min_length=1, max_length=MAX_INPUTS)  # type: ignore[assignment]
    """One table for each input."""
    history: HistorySettings = HistorySettings()
    """The part of the exports that the studies and `import` use. The daemon's own data is not touched."""
    write_back: WriteBackNodes | None = None
    """Write the result to the control system. Nothing is written without this table."""

    @property
    def analyses(self) -> dict[str, LabSources]:
        """The product's sources, and each lab input's by its name."""
        return {PRODUCT: self, **{name: self.inputs[name] for name in self.lab_inputs}}

    def lab_column(self, analysis: str) -> str:
        """What the lab's files must call the analysis. Only the product can do without a name."""
        column = self.analyses[analysis].lab_files.column
        if analysis == PRODUCT:
            return column
        return column or self.inputs[analysis].column or analysis

    @property
    def server_names(self) -> frozenset[str]:
        """The servers that the sensor reads from or writes to."""
        assay_nodes = [sources.assay_nodes for sources in self.analyses.values()]
        users = [*(tag for tag in self.read_tags.values() if tag.node), *assay_nodes, self.write_back]
        return frozenset(user.server for user in users if user)

    @model_validator(mode="after")
    def _has_what_it_writes(self) -> Self:
        needs = {"off_spec": "spec", "off_spec_chance": "spec", "ahead": "look_ahead", "settled": "look_ahead"}
        is_set = {"spec": self.has_a_spec, "look_ahead": bool(self.look_ahead)}
        for role in self.write_back.by_role if self.write_back else ():
            if role in needs and not is_set[needs[role]]:
                raise ValueError(f"write_back.{role} would never be written; set {needs[role]}, or remove the node")
        return self

    @field_validator("retune_cron")
    @classmethod
    def _is_cron(cls, line: str) -> str:
        try:
            if line:
                next_cron(line, ZoneInfo("UTC"), 0)
        except ValueError as error:
            raise ValueError(f'{error}; write minute, hour, day, month and weekday, such as "30 2 * * 1"') from None
        return line


class Config(Section):
    state_dir: Path = Path(DEFAULT_STATE_DIR)
    """Where the store and certificates are kept. Paths are relative to the config file."""
    timezone: str = "UTC"
    """Plant time, such as `Europe/Berlin`: for the page, cron lines and times with no offset."""
    simulated: bool = False
    """Follow the clock of `softsensor simulate`, and mark everything stored as simulated."""
    opcua: OpcUaSettings | None = None
    """The plant's server. It has every node for which no `server` is named."""
    servers: dict[Name, OpcUaSettings] = Field(default={}, max_length=MAX_SERVERS)
    """Further OPC UA servers. An input, `assay_nodes` or `write_back` picks one with `server = "NAME"`."""
    influxdb: InfluxSettings | None = None
    """Where predictions are sent. Without it they stay in the store."""
    http: HttpSettings = HttpSettings()
    """The page, the API and the metrics."""
    store: StoreSettings = StoreSettings()
    """How much is kept."""
    training: TrainingSettings = TrainingSettings()
    """Limits of the training process."""
    sensors: dict[Name, SensorConfig] = Field(min_length=1, max_length=MAX_SENSORS)
    """One table for each sensor. Its name keys its history, so do not rename it."""

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        return ReadOptions(timezone=name).timezone

    @field_validator("sensors")
    @classmethod
    def _fit_in_an_address(cls, sensors: dict[str, SensorConfig]) -> dict[str, SensorConfig]:
        if unfit := [name for name in sensors if "/" in name or name in (".", "..")]:
            raise ValueError(f"{unfit[0]!r} cannot be part of a web address; rename the sensor, with no slash")
        return sensors

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        faults = [
            f"sensors.{name}.assay_influxdb needs a server; add an [influxdb] table"
            for name, sensor in self.sensors.items()
            if not self.influxdb and any(sources.assay_influxdb for sources in sensor.analyses.values())
        ]
        faults += self._shared_outputs()
        faults += self._faults_between_sensors()
        faults += self._unreadable_periods()
        if faults:
            raise ValueError(". ".join(faults))
        return self

    def _unreadable_periods(self) -> Iterator[str]:
        for name, sensor in self.sensors.items():
            try:
                sensor.history.periods(self.zone)
            except UserError as error:
                yield f"sensors.{name}.history: {error}"

    def _faults_between_sensors(self) -> Iterator[str]:
        for name, sensor in self.sensors.items():
            for unknown in (other for other in sensor.other_sensors if other not in self.sensors):
                close = get_close_matches(unknown, [*sensor.inputs, *sensor.tags, *self.sensors], n=1)
                remedy = f"add a table [sensors.{name}.tags.NAME] for it" + (f", or write {close[0]}" if close else "")
                yield f"an expression of sensors.{name} uses {unknown!r}, which is no input, tag or sensor; {remedy}"
        try:
            self.in_order_of_use(self.sensors)
        except CycleError as error:
            yield f"sensors use each other's values ({' uses '.join(reversed(error.args[1]))}); break the circle"

    def in_order_of_use(self, names: Collection[str]) -> list[str]:
        """Each of these sensors comes after those whose values it uses."""
        uses = {name: sensor.other_sensors for name, sensor in self.sensors.items()}
        return [name for name in TopologicalSorter(uses).static_order() if name in names]

    def _shared_outputs(self) -> Iterator[str]:
        writers: dict[tuple[str, str], str] = {}  # by address and node id
        for name, sensor in self.sensors.items():
            if sensor.write_back is None:
                continue
            server = self.all_servers.get(sensor.write_back.server)
            addresses = server.urls if server else (sensor.write_back.server,)
            for node in sensor.write_back.by_role.values():
                others = {writers.setdefault((address, node), name) for address in addresses} - {name}
                if others:
                    yield f"two sensors, {min(others)} and {name}, write to one node, {node}; give each its own"

    @property
    def all_servers(self) -> dict[str, OpcUaSettings]:
        """By the name that `server` keys use."""
        default = {DEFAULT_SERVER: self.opcua} if self.opcua else {}
        return default | self.servers

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def pki_dir(self) -> Path:
        return self.state_dir / "pki"

    def pick_sensor(self, name: str = "") -> str:
        """The name can be left out when there is only one sensor."""
        if name in self.sensors or (not name and len(self.sensors) == 1):
            return name or next(iter(self.sensors))
        cause = f"there is no sensor {name!r}" if name else "the config has several sensors"
        raise UserError(f"{cause}; give --sensor with one of {', '.join(list(self.sensors)[:20])}")

    def tag_options(self) -> ReadOptions:
        return ReadOptions(timezone=self.timezone)

    def lab_options(self, sensor: str, analysis: str = PRODUCT) -> ReadOptions:
        """A lab input's files are read as the product's are, but for what its own `lab_files` sets."""
        settings = self.sensors[sensor]
        chosen: dict[str, Any] = {}
        for sources in (settings, settings.analyses.get(analysis, settings)):
            chosen |= sources.lab_files.model_dump(exclude={"folder", "column"}, exclude_defaults=True)
        return ReadOptions(timezone=self.timezone, **chosen)
